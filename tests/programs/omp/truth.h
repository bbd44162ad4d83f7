/* How the OpenMP programs take time, and tell the tests what they did. */
#ifndef TRUTH_H
#define TRUTH_H

#include <omp.h>
#include <stdio.h>
#include <time.h>

#include "../work.h"

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Needs no core, so that any number of threads can do it at once. Returns how long it took. */
static inline double rest(int milliseconds)
{
    const double begin = now();
    struct timespec left = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
    while (nanosleep(&left, &left) != 0)
        continue;
    return now() - begin;
}

static inline void tell(const char *what, int member, double seconds)
{
    printf("%s %d %.9f\n", what, member, seconds);
}

#endif
