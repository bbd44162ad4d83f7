#include "measure/plugins/wrapping.h"

#include <errno.h>
#include <signal.h>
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

/* If the stack is to overflow, it must do so while the program can still handle that. */
__attribute__((noinline)) static void touch_stack(void)
{
    volatile char room[1024];
    room[0] = 0;
    (void)room[0];
}

uint64_t brief_lock_take_masked(brief_lock *lock)
{
    uint64_t mask = 0;
    touch_stack();
    SYSTEM(rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, &mask, sizeof mask);
    brief_lock_take(lock);
    return mask;
}

void brief_lock_drop_masked(brief_lock *lock, uint64_t mask)
{
    brief_lock_drop(lock);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
