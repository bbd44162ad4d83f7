/* The threads that wait for locks, so that a holder can tell what it has cost them. */
#ifndef MEASURE_PLUGINS_PTHREADS_WAITERS_H
#define MEASURE_PLUGINS_PTHREADS_WAITERS_H

#include "measure/plugins/wrapping.h"

enum { WAITER_BUCKET_BITS = 10 };

extern struct waiter_bucket {
    _Alignas(64) brief_lock lock;
    struct waiter *_Atomic first;
} waiter_buckets[1 << WAITER_BUCKET_BITS];

static inline struct waiter_bucket *waiters_bucket(const volatile void *lock)
{
    return &waiter_buckets[(uintptr_t)lock * 0x9e3779b97f4a7c15 >> (64 - WAITER_BUCKET_BITS)];
}

static inline bool waiters_may_want(const volatile void *lock)
{
    return atomic_load_explicit(&waiters_bucket(lock)->first, memory_order_relaxed);
}

/* For the calling thread, which waits for one lock at a time. Leaving twice does no harm. */
void waiters_join(const volatile void *lock, uint64_t now);
void waiters_leave(void);
/* The time that they have waited for it since a holder last asked. */
uint64_t waiters_take_time(const volatile void *lock, uint64_t now);
/* In the child of a fork. */
void waiters_forget(void);

#endif
