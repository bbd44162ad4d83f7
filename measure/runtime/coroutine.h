/*
 * Libraries of coroutines block a user's signal, set a new alternate stack, and enter it by that
 * signal. They go on using the handler's frame. So that stack is lent to them for the one call that
 * lets the signal in, and no tick ever arrives on it.
 */
#ifndef MEASURE_RUNTIME_COROUTINE_H
#define MEASURE_RUNTIME_COROUTINE_H

#include <stdbool.h>
#include <stdint.h>

struct thread;

struct coroutine {
    uint64_t awaited; /* signals that may enter the latest stack, until they are first unblocked */
    uint64_t shield;  /* our signals that are blocked, unknown to the program, while it is lent */
};

/* When the program has set a stack while it had that mask. */
void coroutine_expect(struct thread *thread, uint64_t mask);
/* Before the mask becomes that. If true, call coroutine_end afterwards with the present shield. */
bool coroutine_begin(struct thread *thread, uint64_t mask);
void coroutine_end(struct thread *thread, uint64_t shield);
/* Ends it if the handler has jumped out. */
void coroutine_notice_jump(struct thread *thread);

#endif
