/*
 * Splits its time between functions, loops and an inlined call, and prints what each part took. The
 * parts run by the clock, so that their order by cost holds on a machine whose speed changes.
 */
#include <stdio.h>

#include "work.h"

static volatile long unit = 1000000;
static double in_nest, in_inlined, in_second, in_light;

static inline __attribute__((always_inline)) uint64_t mix(uint64_t x, long steps)
{
    for (long i = 0; i < steps; i++) /* mix loop */
        STEP(x);
    return x;
}

NOINLINE static uint64_t heavy(uint64_t x, long steps)
{
    double start = cpu_seconds();
    while (cpu_seconds() < start + 0.44) {   /* outer loop */
        for (long i = 0; i < steps * 4; i++) /* inner loop */
            STEP(x);                         /* inner body */
        sink = x;
    }
    in_nest = cpu_seconds() - start;
    start = cpu_seconds();
    while (cpu_seconds() < start + 0.18) { /* calling loop */
        x = mix(x, steps * 2);             /* mix call */
        sink = x;
    }
    in_inlined = cpu_seconds() - start;
    start = cpu_seconds();
    for (long i = 0; i % steps || cpu_seconds() < start + 0.1; i++) /* second loop */
        STEP(x);
    sink = x;
    in_second = cpu_seconds() - start;
    return x;
}

NOINLINE static uint64_t light(uint64_t x, long steps)
{
    const double start = cpu_seconds();
    for (long i = 0; i % steps || cpu_seconds() < start + 0.28; i++) /* light loop */
        STEP(x);
    sink = x;
    in_light = cpu_seconds() - start;
    return x;
}

int main(void)
{
    sink = heavy(1, unit); /* heavy call */
    sink = light(2, unit);
    printf("{\"nest\": %f, \"inlined\": %f, \"second\": %f, \"light\": %f}\n", in_nest, in_inlined,
           in_second, in_light);
    return 0;
}
