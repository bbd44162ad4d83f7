/*
 * The wrappers of the blocking calls. Only the runtime for `walltime`, or for a kernel whose timers
 * can interrupt them, has this file: other programs keep calling libc directly.
 */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "measure/runtime/waits.h"
#include "measure/runtime/wrap.h"

enum manner {
    PLAIN,
    INTERRUPTIBLE, /* fails with EINTR, or is cut short, in spite of SA_RESTART */
    TIMEOUT_3,     /* likewise, but only looks if that argument is 0 */
    TIMEOUT_4,
    STREAM_1, /* reads the FILE in that argument */
    STREAM_3,
    STREAM_4,
    MUTEX,
    READ_LOCK,
    WRITE_LOCK,
};

static bool has_input(long stream)
{
    const FILE *file = (const FILE *)stream;
    return file && file->_IO_read_ptr < file->_IO_read_end;
}

static inline bool cannot_block(enum manner manner, const long *a)
{
    return (manner == TIMEOUT_3 && !(int)a[2]) || (manner == TIMEOUT_4 && !(int)a[3]) ||
           (manner == STREAM_1 && has_input(a[0])) || (manner == STREAM_3 && has_input(a[2])) ||
           (manner == STREAM_4 && has_input(a[3]));
}

static inline long wrap(enum wrapped which, enum manner manner, const long a[CALL_ARGUMENTS])
{
    /* A free lock needs no look-up either, which matters to an allocator that is starting. */
    const int tried = manner == MUTEX        ? pthread_mutex_trylock((pthread_mutex_t *)a[0])
                      : manner == READ_LOCK  ? pthread_rwlock_tryrdlock((pthread_rwlock_t *)a[0])
                      : manner == WRITE_LOCK ? pthread_rwlock_trywrlock((pthread_rwlock_t *)a[0])
                                             : EBUSY;
    if (tried != EBUSY)
        return tried;
    const void *function = wrap_next(which);
    if (cannot_block(manner, a))
        return ((long (*)(long, ...))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    return waits_call(function, a,
                      manner >= INTERRUPTIBLE && manner <= TIMEOUT_4 ? WAITS_INTERRUPTIBLE : 0);
}

/* The assembler name avoids the declarations, and the redirections, in libc's headers. */
#define X(name, manner)                                                                            \
    EXPORTED long blocking_##name(long, long, long, long, long, long, long) __asm__(#name);        \
    long blocking_##name(long a, long b, long c, long d, long e, long f, long g)                   \
    {                                                                                              \
        return wrap(WRAPPED_##name, manner, (const long[]){ a, b, c, d, e, f, g });                \
    }
BLOCKING_CALLS(X)

const bool blocking_calls_are_wrapped = true;
