/* Prints the nanoseconds that an empty parallel region takes, as the mean of a million. */
#include <stdio.h>
#include <time.h>

enum { REGIONS = 1000000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void)
{
    const double begin = now();
    for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
    printf("%f\n", (now() - begin) / REGIONS);
    return 0;
}
