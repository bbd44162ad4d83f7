/* The rows of pthreads in the log. */
#ifndef MEASURE_PLUGINS_PTHREADS_RECORD_H
#define MEASURE_PLUGINS_PTHREADS_RECORD_H

#include "measure/plugins/wrapping.h"

/* The first three are locks, which have holders. */
enum object_kind { MUTEX, RWLOCK, SPIN_LOCK, CONDITION, BARRIER, THREAD, OBJECT_KINDS };

struct sync_function {
    const char *text;
    enum object_kind kind;
    _Atomic uint64_t name; /* its number, once that is known */
};

struct wait {
    struct sync_function *function;
    const volatile void *object;

    /* Set by record_begin_wait. */
    uint64_t *cells; /* NULL in a pause */
    uint64_t begin;  /* in measured time */
    bool has_begun;
};

/* Of a call that does not wait. */
void record_call(struct sync_function *function, const void *caller);
/* The stack is walked before the wait, so that no lock is held the longer for it. */
void record_begin_wait(struct wait *wait, const void *caller);
void record_end_wait(const struct wait *wait);
/* Before a lock is let go: how long others have waited for it. And after: charges that. */
uint64_t record_take_blame(const volatile void *lock);
void record_blame(struct sync_function *function, enum object_kind kind, const volatile void *lock,
                  uint64_t time);

#endif
