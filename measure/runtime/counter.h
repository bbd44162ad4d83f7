/*
 * One perf event of the calling thread, in a program that may close or reuse any descriptor. Ours
 * is kept high and verified before each use. Async-signal-safe.
 */
#ifndef MEASURE_RUNTIME_COUNTER_H
#define MEASURE_RUNTIME_COUNTER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed counter is closed. */
struct counter {
    int fd; /* stays what its signals carry, also after the descriptor is gone */
    uint64_t id;
    void *page; /* keeps a sampling event alive without a descriptor */
};

/* Opens it disabled. With a sample period, each overflow sends the thread TICK_SIGNAL. */
bool counter_open(struct counter *counter, const struct perf_event_attr *attributes);
void counter_close(struct counter *counter);
bool counter_has_descriptor(const struct counter *counter);
/* Closes only the descriptor, as the child of a fork must. */
void counter_drop_descriptor(struct counter *counter);

/* These need a descriptor that has just been verified. */
bool counter_read(const struct counter *counter, uint64_t *count);
bool counter_set_period(const struct counter *counter, uint64_t period);
void counter_enable(const struct counter *counter, bool enabled);

#endif
