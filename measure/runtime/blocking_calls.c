/*
 * The wrappers of the blocking calls. Only the runtime for `walltime`, the one for a kernel whose
 * timers can interrupt them, and the archive have this file.
 *
 * A program may have a `send` or a `getline` of its own, with any signature. So each name is only a
 * jump, which leads to the wrapper where that is needed and safe, and otherwise straight on.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/thread.h"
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
           (manner == STREAM_4 && has_input(a[3])) ||
           (manner == MUTEX && !((const pthread_mutex_t *)a[0])->__data.__lock);
}

static inline long wrap(enum wrapped which, enum manner manner, const long a[CALL_ARGUMENTS])
{
    /* An allocator that is starting must get its lock without a look-up, which may allocate. */
    if (manner == MUTEX && !log_header && pthread_mutex_trylock((pthread_mutex_t *)a[0]) == 0)
        return 0;
    const void *function = wrap_next(which);
    if (!thread_self || cannot_block(manner, a))
        return ((long (*)(long, ...))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    return waits_call(function, a,
                      manner >= INTERRUPTIBLE && manner <= TIMEOUT_4 ? WAITS_INTERRUPTIBLE : 0);
}

#define X(name, manner)                                                                            \
    static long blocking_##name(long a, long b, long c, long d, long e, long f, long g)            \
    {                                                                                              \
        return wrap(WRAPPED_##name, manner, (const long[]){ a, b, c, d, e, f, g });                \
    }                                                                                              \
    __attribute__((used)) void *target_##name = blocking_##name;                                   \
    __asm__(ARCH_JUMP_STUB(#name, "target_" #name));
BLOCKING_CALLS(X)
#undef X

static void route(void **target, void *next, bool is_needed)
{
    if (next && !(is_needed && linkage_is_libc(next)))
        *target = next;
}

void blocking_calls_route(bool are_needed)
{
#define X(name, manner) route(&target_##name, wrap_next(WRAPPED_##name), are_needed);
    BLOCKING_CALLS(X)
#undef X
}
