/* Tells a collector of the blocking calls that a thread makes. */
#ifndef MEASURE_RUNTIME_WAITS_H
#define MEASURE_RUNTIME_WAITS_H

#include <stdbool.h>
#include <stdint.h>

struct thread;

enum { CALL_ARGUMENTS = 7 };

/*
 * Both run in the program's own context, on a measured thread that is not busy. `end` is skipped if
 * the thread is cancelled or jumps out of the call. The process may be the child of a vfork.
 */
struct wait_observer {
    uint32_t (*begin)(struct thread *thread, const void *function);
    void (*end)(struct thread *thread, const void *function, uint32_t begun);
};

/* While the process starts. */
void waits_observe(const struct wait_observer *observer);

bool waits_are_needed(void);

enum { WAITS_INTERRUPTIBLE = 1 };

/* Calls `function` as a blocking call. */
long waits_call(const void *function, const long arguments[CALL_ARGUMENTS], unsigned flags);

#endif
