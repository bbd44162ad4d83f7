/*
 * A collector inside the measured program. To add one, write a file in measure/collectors/, name it
 * in COLLECTORS, and add its rules to measure/events.c. It records through sample.h and
 * table.h.
 */
#ifndef MEASURE_RUNTIME_COLLECTOR_H
#define MEASURE_RUNTIME_COLLECTOR_H

#include "measure/shared/event.h"

#define COLLECTORS(X) X(cputime) X(walltime) X(hwc) X(hwcsamp) X(mpi) X(omp) X(cuda)

/* clang-format off */
enum {
#define X(name) COLLECTOR_##name,
    COLLECTORS(X)
#undef X
    COLLECTOR_COUNT
};
/* clang-format on */

enum { COLLECTOR_STATE_SIZE = 1536 };

struct thread;

/* Each is called on the thread that it concerns, inside thread_enter. All but two are optional. */
struct collector {
    const char *names[3]; /* as in an event */
    /* Once for each of its events, before any thread is attached. */
    void (*configure)(const struct event *event, unsigned position);
    void (*attach)(struct thread *thread);
    /* Async-signal-safe: charge what was measured since the last sample. */
    void (*settle)(struct thread *thread);
    /* Async-signal-safe: send this thread no more ticks. May be called twice. */
    void (*detach)(struct thread *thread);
    /* In the child of a fork, for each of the parent's threads: close what was inherited. */
    void (*disown)(struct thread *thread);
};

/* Not every runtime has all of them. */
#define X(name)                                                                                    \
    extern const struct collector name##_collector __attribute__((weak, visibility("hidden")));
COLLECTORS(X)
#undef X

/* For the runtime: these reach the ticker and every collector in use. */
void collectors_configure(const char *events);
/* By a thread's creator. Whether attaching it will open any counter. */
bool collectors_plan(struct thread *thread);
/* ticker_start follows. */
void collectors_attach(struct thread *thread);
/* Needs no thread_enter, and little of the thread's stack. */
void collectors_settle(struct thread *thread);
/* Stops the ticks, but keeps the account. Async-signal-safe. */
void collectors_silence(struct thread *thread);
/* For a thread that ends; settles too. */
void collectors_detach(struct thread *thread);
void collectors_disown(struct thread *thread);

#endif
