/* Like struct_nests.c, with what C++ adds. */
#include <vector>

#define INLINE inline __attribute__((always_inline))

void use(long value);
long fetch();

namespace physics
{

struct Grid {
    double *cells;
    long rows, columns;

    INLINE double sum_row(long row) const
    {
        double sum = 0;
        for (long c = 0; c < columns; c++) /* in physics::Grid::sum * physics::Grid::sum_row */
            sum += cells[row * columns + c];
        return sum;
    }

    double sum(int first, int step) const;
};

double Grid::sum(int first, int step) const
{
    double all = 0;
    for (long r = first; r < rows; r += step) /* in physics::Grid::sum */
        all += sum_row(r);
    return all;
}

namespace
{
INLINE void drain(long limit)
{
    while (fetch() > limit) /* in physics::hidden physics::(anonymous namespace)::drain */
        use(limit);
}
} // namespace

void hidden(long limit)
{
    drain(limit + 1);
    use(0);
}

} // namespace physics

long ranges(const std::vector<std::vector<long>> &table)
{
    long sum = 0;
    for (const auto &row : table) { /* in ranges */
        for (long value : row)      /* in ranges * */
            sum += value * value;
        use(sum);
    }
    return sum;
}

void iterators(std::vector<long> &values)
{
    for (auto at = values.begin(); at != values.end(); ++at) /* in iterators */
        use(*at);
}

template <typename Action> INLINE void repeat(long n, Action action)
{
    for (long i = 0; i < n; i++) /* in lambdas repeat */
        action(i);
}

void lambdas(long n)
{
    repeat(
        n, [n](long i) __attribute__((always_inline)) { use(i * n); });
    use(n);
}

/* The inner loop is reached only through a landing pad. */
void catches(long n)
{
    for (long i = 0; i < n; i++) { /* in catches */
        try {
            use(i);
        } catch (int code) {
            while (fetch()) /* in catches * */
                use(code);
        }
    }
}
