/* Tells a collector of the blocking calls that a thread makes. */
#ifndef MEASURE_RUNTIME_WAITS_H
#define MEASURE_RUNTIME_WAITS_H

#include <stdbool.h>
#include <stdint.h>

struct thread;

enum { CALL_ARGUMENTS = 7 };

/*
 * They run in the program's own context, on a measured thread that is not busy. `end` is skipped if
 * the thread is cancelled or jumps out of the call. The process may be the child of a vfork.
 */
struct wait_observer {
    uint32_t (*begin)(struct thread *thread, const void *function);
    void (*end)(struct thread *thread, const void *function, uint32_t begun);
    /*
     * For a collector that knows better what the thread waits for, however it sleeps: from `since`
     * on at `node`, or with 0 for nothing. The same `since` again only corrects the node. Whoever
     * stores a time in the result, which may be NULL, makes the wait go on at `next_node` then.
     */
    uint64_t *(*announce)(struct thread *thread, uint32_t node, uint32_t next_node, uint64_t since);
};

/* NULL without one. Set it while the process starts. */
extern const struct wait_observer *waits_observer;

bool waits_are_needed(void);

enum { WAITS_INTERRUPTIBLE = 1 };

/* Calls `function` as a blocking call. */
long waits_call(const void *function, const long arguments[CALL_ARGUMENTS], unsigned flags);

#endif
