#include "measure/plugins/pthreads/waiters.h"

struct waiter {
    struct waiter *_Atomic next;
    const volatile void *lock; /* NULL if it is in no list */
    uint64_t since;
};

struct waiter_bucket waiter_buckets[1 << WAITER_BUCKET_BITS];
static __thread struct waiter self;

void waiters_join(const volatile void *lock, uint64_t now)
{
    struct waiter_bucket *bucket = waiters_bucket(lock);
    waiters_leave();
    const uint64_t mask = brief_lock_take_masked(&bucket->lock);
    self = (struct waiter){ bucket->first, lock, now };
    bucket->first = &self;
    brief_lock_drop_masked(&bucket->lock, mask);
}

void waiters_leave(void)
{
    if (!self.lock)
        return;
    struct waiter_bucket *bucket = waiters_bucket(self.lock);
    const uint64_t mask = brief_lock_take_masked(&bucket->lock);
    struct waiter *_Atomic *place = &bucket->first;
    while (*place && *place != &self)
        place = &(*place)->next;
    if (*place)
        *place = self.next;
    self.lock = NULL;
    brief_lock_drop_masked(&bucket->lock, mask);
}

uint64_t waiters_take_time(const volatile void *lock, uint64_t now)
{
    struct waiter_bucket *bucket = waiters_bucket(lock);
    uint64_t sum = 0;
    const uint64_t mask = brief_lock_take_masked(&bucket->lock);
    for (struct waiter *waiter = bucket->first; waiter; waiter = waiter->next) {
        if (waiter->lock == lock && waiter->since < now) {
            sum += now - waiter->since;
            waiter->since = now;
        }
    }
    brief_lock_drop_masked(&bucket->lock, mask);
    return sum;
}

void waiters_forget(void)
{
    for (size_t i = 0; i < 1 << WAITER_BUCKET_BITS; i++)
        if (waiter_buckets[i].first || waiter_buckets[i].lock)
            memset(&waiter_buckets[i], 0, sizeof *waiter_buckets);
    self.lock = NULL;
}
