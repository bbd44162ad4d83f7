/* A seeded random run, kept as plain samples so that a test can count by brute force. */
#ifndef TESTS_UNIT_RANDOM_RUN_H
#define TESTS_UNIT_RANDOM_RUN_H

#include "tests/unit/support.h"

enum { RUN_SAMPLES = 150, RUN_RANKS = 3, MAX_STEPS = 12 };

/* Functions are f0 to f4; function n is in file n % 3 and in module n % 2. */
struct step {
    uint32_t kind;
    uint32_t function; /* that it is, or that it is in */
    uint32_t line;     /* of a loop, a line or a call; 0 for the outermost frame */
};

struct sample {
    int32_t rank;
    uint64_t from, time, weight; /* it stands for the time from `from` */
    size_t count;
    struct step steps[MAX_STEPS];
};

struct random_run {
    struct scratch scratch;
    struct sample samples[RUN_SAMPLES]; /* by rank, then time; each rank starts at time 0 */
};

void random_run_create(struct random_run *run, uint64_t seed);

#endif
