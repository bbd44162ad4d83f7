/* The kernel's per-thread task clock, which unlike a CPU-time timer fires between kernel ticks. */
#ifndef MEASURE_SHARED_TASK_CLOCK_H
#define MEASURE_SHARED_TASK_CLOCK_H

#include <linux/perf_event.h>
#include <stdint.h>

/* Kernel time is excluded even where it is allowed: a signal raised there would cause EINTR. */
static inline struct perf_event_attr task_clock_attributes(uint64_t period_ns)
{
    return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
                                     .size = PERF_ATTR_SIZE_VER0,
                                     .config = PERF_COUNT_SW_TASK_CLOCK,
                                     .sample_period = period_ns,
                                     .disabled = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1 };
}

#endif
