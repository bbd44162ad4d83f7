/*
 * Prints the nanoseconds that an empty parallel region takes, as the mean of a million. With an
 * argument, those of setting and unsetting a lock that no other thread wants.
 */
#include <omp.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 1000000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void run_regions(void)
{
    for (int i = 0; i < ROUNDS; i++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

static void take_locks(void)
{
#pragma omp parallel num_threads(2)
    {
        omp_lock_t own;
        omp_init_lock(&own);
        for (int i = 0; i < ROUNDS; i++) {
            omp_set_lock(&own);
            omp_unset_lock(&own);
        }
        omp_destroy_lock(&own);
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    const double begin = now();
    (argc > 1 ? take_locks : run_regions)();
    printf("%f\n", (now() - begin) / ROUNDS);
    return 0;
}
