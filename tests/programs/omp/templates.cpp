// One region in a template, whose copies run 3 and 4 times, and throw and catch in it.
#include <cstdio>
#include <stdexcept>

template <typename T> __attribute__((noinline)) static T add(int count)
{
    T sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum) /* template */
    for (int i = 0; i < count; i++) {
        try {
            throw std::runtime_error("caught");
        } catch (const std::exception &) {
            sum += 1;
        }
    }
    return sum;
}

int main()
{
    double sum = 0;
    for (int i = 0; i < 7; i++)
        sum += i < 3 ? add<int>(10) : add<double>(10);
    std::printf("%g\n", sum);
}
