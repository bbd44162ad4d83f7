/*
 * A thread's time as log_now gives it, at a third of the cost: from the cycle counter, which is set
 * by that clock again every few dozen microseconds. A reading does not wait for earlier
 * instructions, so it serves for durations, and not to order events among ranks.
 */
#ifndef MEASURE_SUPPORT_STOPWATCH_H
#define MEASURE_SUPPORT_STOPWATCH_H

#include <stdbool.h>

#include "measure/runtime/arch.h"

/* Start zeroed. */
struct stopwatch {
    struct reading {
        uint64_t cycles, time;
    } set, base;       /* the latest, and the one from which the rate is being measured */
    uint64_t rate;     /* nanoseconds in 2^32 cycles */
    uint64_t trust;    /* for how many cycles after it was set */
    bool may_estimate; /* or else each reading is one of log_now */
    uint64_t latest;   /* that it has shown */
};

/* Without this, or without such a counter, each reading is one of log_now. */
void stopwatch_use_cycles(void);
uint64_t stopwatch_set(struct stopwatch *watch);

static inline uint64_t stopwatch_read(struct stopwatch *watch)
{
    const uint64_t cycles = watch->trust ? arch_cycles() - watch->set.cycles : 0;
    const uint64_t now = cycles < watch->trust ? watch->set.time + (cycles * watch->rate >> 32)
                                               : stopwatch_set(watch);
    return watch->latest = now > watch->latest ? now : watch->latest;
}

#endif
