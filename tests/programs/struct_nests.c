/*
 * Loops whose nesting is known; it is compiled but never run. A comment `PATH` after a loop
 * statement lists what that loop is nested in, from its function inwards: inlined functions by
 * name, and loops as `*`. Several paths are separated by `|`.
 */
#include <stdlib.h>

#define INLINE static inline __attribute__((always_inline))

struct cell {
    struct cell *next;
    long value;
};

void use(long value);
long fetch(void);

void plain(double *restrict out, const double *in, long rows, long columns)
{
    for (long r = 0; r < rows; r++) {        /* in plain */
        for (long c = 0; c < columns; c++) { /* in plain * */
            out[r * columns + c] += 2 * in[c];
        }
        use(r);
    }
}

void triple(double *restrict c, const double *a, const double *b, int n)
{
    for (int i = 0; i < n; i++) {     /* in triple */
        for (int j = 0; j < n; j++) { /* in triple * */
            double sum = 0;
            for (int k = 0; k < n; k++) /* in triple * * */
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
}

void vectors(int *restrict out, const int *in, int n)
{
    for (int i = 0; i < n; i++) { /* in vectors */
        const int x = in[i];
        out[i] = x * x + (x >> 3);
    }
    use(n);
    for (int i = 0; i < 1003; i++) { /* in vectors */
        const int y = in[i] ^ in[i + 1];
        out[i] += y >> 1;
    }
}

INLINE unsigned long mix(unsigned long x)
{
    x ^= x >> 31;
    x *= 0x9e3779b97f4a7c15;
    return x ^ x >> 29;
}

/* The loop's first instruction, and nearly all the others, belong to the callee. */
unsigned long around_a_call(unsigned long x, long n)
{
    for (long i = 0; i < n; i++) /* in around_a_call */
        x = mix(x);
    return x;
}

INLINE long total(const struct cell *cell)
{
    long sum = 0;
    while (cell) { /* in inside_a_call total | both * total | twice_removed * weigh * total */
        sum += cell->value;
        cell = cell->next;
    }
    return sum;
}

long inside_a_call(const struct cell *cell)
{
    return 3 * total(cell) + 1;
}

long both(struct cell **lists, long n)
{
    long best = 0;
    for (long i = 0; i < n; i++) { /* in both */
        const long sum = total(lists[i]);
        best = sum > best ? sum : best;
    }
    return best;
}

INLINE long weigh(struct cell **lists, long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++) /* in twice_removed * weigh */
        sum ^= total(lists[i]);
    return sum;
}

void twice_removed(struct cell **lists, long n)
{
    while (fetch()) /* in twice_removed */
        use(weigh(lists, n));
}

INLINE int is_wanted(const struct cell *cell)
{
    return cell->value == 42;
}

INLINE const struct cell *after(const struct cell *cell)
{
    use(cell->value);
    return cell->next;
}

/* Every instruction of the loop is in one callee or the other. */
const struct cell *only_calls(const struct cell *cell)
{
    while (!is_wanted(cell)) /* in only_calls */
        cell = after(cell);
    return cell;
}

long breaks(const long *values, long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++) { /* in breaks */
        if (values[i] < 0)
            break;
        if (values[i] & 1)
            continue;
        use(values[i]);
        sum += values[i];
    }
    return sum;
}

void counts_down(const long *values, unsigned long n)
{
    while (n--) /* in counts_down */
        use(values[n] + (n ? 7 : 9));
}

void tests_last(long x)
{
    do { /* in tests_last */
        use(x);
        x = fetch();
    } while (x > 3);
}

/* The inner loop is reached only through a jump table. */
void dispatch(const unsigned char *code, long n)
{
    for (long i = 0; i < n; i++) { /* in dispatch */
        switch (code[i]) {
        case 0:
            use(fetch());
            break;
        case 1:
            use(i * 5);
            break;
        case 2:
            while (fetch()) /* in dispatch * */
                use(2);
            break;
        case 3:
            use(n);
            use(n - i);
            break;
        case 4:
            fetch();
            break;
        case 5:
            use(fetch() + fetch());
            break;
        }
    }
}

/* Two jump tables in a row are no loop. */
void two_switches(int a, int b)
{
#define CASES(N)                                                                                   \
    case 0:                                                                                        \
        use(fetch() + (N));                                                                        \
        break;                                                                                     \
    case 1:                                                                                        \
        use(a *(N));                                                                               \
        break;                                                                                     \
    case 2:                                                                                        \
        fetch();                                                                                   \
        break;                                                                                     \
    case 3:                                                                                        \
        use(b);                                                                                    \
        use(N);                                                                                    \
        break;                                                                                     \
    case 4:                                                                                        \
        use(fetch() * fetch());
    switch (a) {
        CASES(3)
    }
    switch (b) {
        CASES(11)
    }
    use(0);
}

static __attribute__((cold, noinline)) void complain(long value)
{
    use(-value);
}

/* GCC moves the rare branch, loop and all, to `with_cold_part.cold`. */
void with_cold_part(const long *values, long n)
{
    for (long i = 0; i < n; i++) { /* in with_cold_part */
        if (values[i] < 0) {
            complain(i);
            while (fetch()) /* in with_cold_part * */
                complain(n);
        }
        use(values[i]);
    }
}

#define FOR_PAIRS(i, j, n)                                                                         \
    for (long i = 0; i < (n); i++)                                                                 \
        for (long j = 0; j < (n); j++)

void on_one_line(long n)
{
    FOR_PAIRS(i, j, n) /* in on_one_line | on_one_line * */
    {
        use(i * j);
    }
}
