/* What the collectors that stand in front of libc share. */
#ifndef MEASURE_PLUGINS_WRAPPING_H
#define MEASURE_PLUGINS_WRAPPING_H

#include <dlfcn.h>
#include <stdatomic.h>

#include "measure/collector.h"
#include "measure/runtime/system.h"
#include "measure/shared/fields.h"

#define EXPORTED __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

/* NULL until the collector has started. */
extern const struct tview_host *host;

/* The function that the program would have called, or NULL. A constructor must ask for each: later
 * the program may hold the loader's lock, be in a signal handler, or be about to call dlerror. */
void *wrapping_find(void *_Atomic *cache, const char *name);

static inline void *wrapping_next(void *_Atomic *cache, const char *name)
{
    void *known = atomic_load_explicit(cache, memory_order_relaxed);
    return known ? known : wrapping_find(cache, name);
}

/* For a short time. A thread that has jumped out of a signal handler may take one that it holds. */
typedef const void *_Atomic brief_lock;

void brief_lock_take(brief_lock *lock);

static inline void brief_lock_drop(brief_lock *lock)
{
    atomic_store_explicit(lock, NULL, memory_order_release);
}

/* Likewise, but no signal handler can stop its holder, jump out or take it again. Returns the mask.
 */
uint64_t brief_lock_take_masked(brief_lock *lock);
void brief_lock_drop_masked(brief_lock *lock, uint64_t mask);

#endif
