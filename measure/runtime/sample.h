/*
 * What collectors record with. All of it but metric_declare is async-signal-safe, for the thread's
 * own use in a tick or inside thread_enter.
 */
#ifndef MEASURE_RUNTIME_SAMPLE_H
#define MEASURE_RUNTIME_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/log_format.h"
#include "measure/collector.h"

struct thread;

/* For each metric of an event, while that starts, at most LOG_MAX_METRICS times. Flags are the
 * log's. */
uint32_t metric_declare(const struct tview_metric *metric);
bool metric_exists(const char *name);
uint32_t metric_count(void);
/* Writes the declarations into a new log. */
void metrics_define(struct thread *thread);

/* A moment of a thread, to which several collectors may charge. Its stack is walked at most once.
 */
struct sample {
    struct thread *thread;
    const void *context; /* NULL if there is no stack: costs are then remainders */
    enum log_marker marker;
    bool is_unplaced;  /* its costs go to the marker even after a sample */
    bool is_in_kernel; /* a kernel tick found the thread there */
    uint64_t time, cpu_time;
    uintptr_t instruction;
    uint32_t node; /* 0 until it is needed */
    /* Set if its place is an earlier one, which takes CPU time that no tick has found. */
    struct sample *actual;
};

/* Where the thread is now. What is read from a clock or a counter belongs there. */
static inline struct sample *sample_actual(struct sample *sample)
{
    return sample->actual ? sample->actual : sample;
}

struct sample sample_at(struct thread *thread, const void *context);
struct sample sample_at_times(struct thread *thread, const void *context, uint64_t time,
                              uint64_t cpu_time);
/* With LOG_NOT_SAMPLED, costs go to the thread's latest sample if it has had one. */
struct sample sample_without_stack(struct thread *thread, enum log_marker marker);
uint32_t sample_node(struct sample *sample);

/* The CPU time that should pass between samples, so that walking stacks stays a small part of it.
 */
uint64_t sample_least_gap(const struct thread *thread);

/* These record nothing while measuring is paused. */
void sample_charge(struct sample *sample, uint32_t metric, uint64_t weight);
/* Charges the interrupted instruction without its callers, and so walks no stack. */
void sample_charge_instruction(struct sample *sample, uint32_t metric, uint64_t weight);

/* Even while paused: charges time off the CPU, which ended at the sample, to `node`. */
void sample_charge_wait(struct sample *sample, uint32_t node, uint32_t metric, uint64_t weight);

/* Rewrites stacks, so that they say where a thread is in the program. Async-signal-safe. */
struct stack_shaper {
    void (*shape)(struct thread *thread); /* its `stack` */
    /* May put there the place of a thread's cost that has no sample. */
    bool (*place_unsampled)(struct thread *thread);
    /* A number for what it does now: working, idling, or a kind of wait. */
    unsigned (*activity)(const struct thread *thread);
};

/* While the process starts. */
void sample_shape_with(const struct stack_shaper *shaper);
/* Does nothing without one. */
void sample_shape_only(struct thread *thread);
/* 0 without one. */
unsigned sample_activity(const struct sample *sample);
/* First puts in the regions that the program has named. */
void sample_shape(struct thread *thread);

/* The node of a call to `function` from the stack that is in the thread's `stack`. */
uint32_t sample_stack_node(struct thread *thread, const void *function);
/* The node of a call to `function` from where the wrapper that calls this was called. */
uint32_t sample_call_node(struct thread *thread, const void *function);

#endif
