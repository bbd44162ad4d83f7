#include "measure/plugins/wrapping.h"

#include <errno.h>
#include <time.h>

#include "measure/shared/next.h"

const struct tview_host *host;

void *wrapping_find(void *_Atomic *cache, const char *name)
{
    const int saved_errno = errno;
    const bool has_entered = host && host->enter(NULL); /* a look-up may allocate */
    void *found = next_function(name);
    if (has_entered)
        host->leave();
    atomic_store_explicit(cache, found, memory_order_relaxed);
    errno = saved_errno;
    return found;
}

/* It sleeps in the end, since the holder may have a lower priority. */
void brief_lock_take(brief_lock *lock)
{
    enum { SPINS = 200, YIELDS = 20 };
    static __thread char self;
    for (unsigned tries = 0;; tries++) {
        const void *holder = NULL;
        if (((!tries || !atomic_load_explicit(lock, memory_order_relaxed)) &&
             atomic_compare_exchange_strong(lock, &holder, &self)) ||
            holder == &self)
            return;
        if (tries > SPINS + YIELDS)
            SYSTEM(nanosleep, (&(struct timespec){ 0, 1000 }));
        else if (tries > SPINS)
            SYSTEM(sched_yield);
    }
}
