/*
 * A collector inside the measured program, and what the runtime offers it. To add one, write a file
 * in measure/collectors/, name it in COLLECTORS, and add its check to measure/events.c.
 */
#ifndef MEASURE_RUNTIME_COLLECTOR_H
#define MEASURE_RUNTIME_COLLECTOR_H

#include <stdbool.h>
#include <stdint.h>

#include "config.h"
#include "measure/shared/event.h"

#ifdef HAVE_PAPI
#define COLLECTORS(X) X(usertime) X(hwc)
#else
#define COLLECTORS(X) X(usertime)
#endif

enum {
#define X(name) COLLECTOR_##name,
    COLLECTORS(X)
#undef X
        COLLECTOR_COUNT
};

enum { COLLECTOR_STATE_SIZE = 512 };

struct thread;

/* Each function is called on the thread that it concerns, inside thread_enter. */
struct collector {
    const char *name;
    /* Once for each of its events, in a process that has not yet started any collector. */
    void (*configure)(const struct event *event, unsigned position);
    void (*attach)(struct thread *thread);
    /* Optional and async-signal-safe: charge what was measured since the last sample. */
    void (*settle)(struct thread *thread);
    /* Async-signal-safe: send this thread no more `signal`. */
    void (*silence)(struct thread *thread, int signal);
    void (*detach)(struct thread *thread);
    /* Optional: in the child of a fork, before `attach`. The thread's state is the parent's. */
    void (*after_fork)(void);
};

#define X(name) extern const struct collector name##_collector;
COLLECTORS(X)
#undef X

/* For the runtime: these reach every collector in use. */
void collectors_configure(const char *events);
void collectors_define_metrics(struct thread *thread);
void collectors_attach(struct thread *thread);
void collectors_settle(struct thread *thread);
void collectors_silence(struct thread *thread, int signal);
void collectors_detach(struct thread *thread);
void collectors_after_fork(void);

/* For collectors. A value of 1 is 10^-decimals of the unit. The strings must stay valid. */
struct metric {
    const char *name, *unit, *description;
    unsigned decimals;
    unsigned position; /* of the event that measures it */
};

uint32_t metric_declare(const struct metric *metric);

/* Charges `weight` to the stack that a tick interrupted. `cpu_time` is the thread's, now. */
void sample_take(struct thread *thread, const void *context, uint32_t metric, uint64_t weight,
                 uint64_t cpu_time);
/* Charges cost that no sample saw to the thread's latest sample, or marks it as not sampled. */
void sample_remainder(struct thread *thread, uint32_t metric, uint64_t weight, uint64_t cpu_time);

#endif
