/* Work whose cost the test programs measure themselves, on the thread's own CPU clock. */
#ifndef WORK_H
#define WORK_H

#include <stdint.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
/* One step of a chain that no compiler can shorten or vectorise. */
#define STEP(x) ((x) = ((x) ^ ((x) >> 29)) * 6364136223846793005U + 1)

#ifndef SPIN_STEPS
#define SPIN_STEPS 100000 /* between two looks at the clock */
#endif

static volatile uint64_t sink;

static inline double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Computes for that much CPU time, inside its caller. */
static inline __attribute__((always_inline)) void spin(double seconds)
{
    uint64_t x = sink;
    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int i = 0; i < SPIN_STEPS; i++)
            STEP(x);
    sink = x;
}

#endif
