/*
 * The collectors of a measured program. Those that need no more than measure/collector.h offers are
 * libraries of their own, in measure/plugins/. One that needs ticks or the inside of stacks is a
 * file in measure/collectors/ and a name in COLLECTORS, and also records through sample.h and
 * table.h. Either has its rules in measure/events.c.
 */
#ifndef MEASURE_RUNTIME_COLLECTOR_H
#define MEASURE_RUNTIME_COLLECTOR_H

#include "measure/shared/event.h"

#define COLLECTORS(X) X(cputime) X(walltime) X(hwc) X(hwcsamp) X(mpi) X(omp) X(cuda) X(sysmon)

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

/* Not every runtime has all of them. */
#define X(name)                                                                                    \
    extern const struct tview_collector name##_collector                                           \
        __attribute__((weak, visibility("hidden")));
COLLECTORS(X)
#undef X

/* Also true for the name of a variant that it serves, such as mpit. */
bool collector_has_name(const struct tview_collector *collector, const char *name);

/* Whether an event names that collector, even one that has not been started yet. */
bool collectors_have_event(const char *name);

/* Of the event that is being started. */
extern unsigned collectors_position;

/* For the runtime: these reach the ticker and every collector in use. */
void collectors_configure(const char *events);
/* By a thread's creator. Whether attaching it will open any counter. */
bool collectors_plan(struct thread *thread);
/* ticker_start follows. */
void collectors_attach(struct thread *thread);
/* Needs no thread_enter, and little of the thread's stack. */
void collectors_settle(struct thread *thread);
/* The same, for one that pauses or resumes measuring: its samples stay evenly spaced. */
void collectors_catch_up(struct thread *thread);
/* Stops the ticks, but keeps the account. Async-signal-safe. */
void collectors_silence(struct thread *thread);
/* For a thread that ends; settles too. */
void collectors_detach(struct thread *thread);
/* In the child of a fork, while it still knows of the parent's threads. */
void collectors_disown(void);
void collectors_finish(struct thread *thread);
void collectors_before_exec(struct thread *thread);
/* From the tick handler. */
void collectors_tell_of_sample(const struct thread *thread, uint32_t node);

#endif
