/*
 * The wrappers of POSIX's and C11's threads. Each takes at most four integers or pointers, of which
 * the first is its object, and returns an int that is 0 for success.
 */
#include <sys/types.h>

#include "measure/plugins/pthreads/record.h"
#include "measure/plugins/pthreads/waiters.h"

/* clang-format off */
/* X(name, kind, the function that only tries) */
#define LOCKS(X) \
    X(pthread_mutex_lock, MUTEX, pthread_mutex_trylock) \
    X(pthread_mutex_timedlock, MUTEX, pthread_mutex_trylock) \
    X(pthread_mutex_clocklock, MUTEX, pthread_mutex_trylock) \
    X(mtx_lock, MUTEX, pthread_mutex_trylock) X(mtx_timedlock, MUTEX, pthread_mutex_trylock) \
    X(pthread_rwlock_rdlock, RWLOCK, pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_timedrdlock, RWLOCK, pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_clockrdlock, RWLOCK, pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_wrlock, RWLOCK, pthread_rwlock_trywrlock) \
    X(pthread_rwlock_timedwrlock, RWLOCK, pthread_rwlock_trywrlock) \
    X(pthread_rwlock_clockwrlock, RWLOCK, pthread_rwlock_trywrlock) \
    X(pthread_spin_lock, SPIN_LOCK, pthread_spin_trylock)
#define UNLOCKS(X) \
    X(pthread_mutex_unlock, MUTEX) X(mtx_unlock, MUTEX) X(pthread_rwlock_unlock, RWLOCK) \
    X(pthread_spin_unlock, SPIN_LOCK)
/* A condition's second argument is the mutex that it lets go. */
#define WAITS(X) \
    X(pthread_cond_wait, CONDITION) X(pthread_cond_timedwait, CONDITION) \
    X(pthread_cond_clockwait, CONDITION) X(cnd_wait, CONDITION) X(cnd_timedwait, CONDITION) \
    X(pthread_barrier_wait, BARRIER) X(pthread_join, THREAD) X(pthread_timedjoin_np, THREAD) \
    X(pthread_clockjoin_np, THREAD) X(thrd_join, THREAD)
#define OTHERS(X) X(pthread_create, THREAD) X(thrd_create, THREAD)
/* clang-format on */

typedef int any_call(long a, long b, long c, long d);

/* pthread.h would clash with the wrappers' prototypes. */
int pthread_mutex_trylock(long lock);
int pthread_rwlock_tryrdlock(long lock);
int pthread_rwlock_trywrlock(long lock);
int pthread_spin_trylock(long lock);

/* Trying one that is robust or has priorities is not quite the same as taking it. */
static bool is_plain(const pthread_mutex_t *mutex)
{
    enum { SPECIAL_KINDS = 16 | 32 | 64 };
    return !(mutex->__data.__kind & SPECIAL_KINDS);
}

static bool stays_held(const pthread_mutex_t *mutex)
{
    enum { TYPE_BITS = 3, RECURSIVE = 1 };
    return (mutex->__data.__kind & TYPE_BITS) == RECURSIVE && mutex->__data.__count > 1;
}

static int wait_in(struct sync_function *function, any_call *next, const long *a,
                   const void *caller)
{
    struct wait wait = { function, .object = function->kind == THREAD ? NULL : (void *)a[0] };
    record_begin_wait(&wait, caller);
    const int result = next(a[0], a[1], a[2], a[3]);
    record_end_wait(&wait);
    return result;
}

static inline int lock(struct sync_function *function, any_call *next, int (*try)(long),
                       const long *a, const void *caller)
{
    const pthread_mutex_t *mutex = (const pthread_mutex_t *)a[0];
    const bool may_try = function->kind != MUTEX || is_plain(mutex);
    if (may_try ? try(a[0]) != 0 : mutex->__data.__lock != 0)
        return wait_in(function, next, a, caller);
    record_call(function, caller);
    return may_try ? 0 : next(a[0], a[1], a[2], a[3]);
}

static inline int unlock(struct sync_function *function, any_call *next, const long *a)
{
    const bool is_awaited = waiters_may_want((void *)a[0]) &&
                            !(function->kind == MUTEX && stays_held((const void *)a[0]));
    const uint64_t blame = is_awaited ? record_take_blame((void *)a[0]) : 0;
    const int result = next(a[0], 0, 0, 0);
    if (blame)
        record_blame(function, function->kind, (void *)a[0], blame);
    return result;
}

static inline int await(struct sync_function *function, any_call *next, const long *a,
                        const void *caller)
{
    const uint64_t blame = function->kind == CONDITION && waiters_may_want((void *)a[1])
                               ? record_take_blame((void *)a[1])
                               : 0;
    if (blame)
        record_blame(function, MUTEX, (void *)a[1], blame);
    return wait_in(function, next, a, caller);
}

#define ALL(X) LOCKS(X) UNLOCKS(X) WAITS(X) OTHERS(X)
#define X(name, ...) static void *_Atomic next_##name;
ALL(X)
#undef X

__attribute__((constructor)) static void find_all(void)
{
#define X(name, ...) wrapping_find(&next_##name, #name);
    ALL(X)
#undef X
}

/* An allocator that is starting must get a free lock without a look-up, which may allocate. */
#define DEFINE(name, object, is_won, body)                                                         \
    EXPORTED any_call name;                                                                        \
    int name(long a, long b, long c, long d)                                                       \
    {                                                                                              \
        static struct sync_function function = { #name, .kind = (object) };                        \
        const long arguments[] = { a, b, c, d };                                                   \
        if (!host && (is_won))                                                                     \
            return 0;                                                                              \
        any_call *const next = (any_call *)wrapping_next(&next_##name, #name);                     \
        return host ? (body) : next(a, b, c, d);                                                   \
    }
#define LOCK(name, kind, try)                                                                      \
    DEFINE(name, kind, (kind) == MUTEX && is_plain((void *)a) && try(a) == 0,                      \
           lock(&function, next, try, arguments, CALLER))
#define UNLOCK(name, kind) DEFINE(name, kind, false, unlock(&function, next, arguments))
#define WAIT(name, kind) DEFINE(name, kind, false, await(&function, next, arguments, CALLER))
#define OTHER(name, kind)                                                                          \
    DEFINE(name, kind, false, (record_call(&function, CALLER), next(arguments[0], b, c, d)))
LOCKS(LOCK)
UNLOCKS(UNLOCK)
WAITS(WAIT)
OTHERS(OTHER)
