#include "measure/runtime/signal_stack.h"

#include <errno.h>

#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/wrap.h"

#define DISARMS_ITSELF (1U << 31) /* SS_AUTODISARM, which glibc does not name */

enum { ROOM_FOR_TICKS = 32 * 1024 };

static bool is_handled_on_stack(int signal)
{
    struct sigaction action;
    return NEXT(sigaction)(signal, NULL, &action) == 0 && action.sa_flags & SA_ONSTACK;
}

/*
 * Libraries of coroutines enter a new stack by sending themselves a user's signal, and go on using
 * the handler's frame. So does a handler that switches contexts, on a stack that disarms itself.
 */
static bool may_outlive_handler(const stack_t *wanted)
{
    return (unsigned)wanted->ss_flags & DISARMS_ITSELF || is_handled_on_stack(SIGUSR1) ||
           is_handled_on_stack(SIGUSR2);
}

/* The program's handlers share the stack that ticks arrive on, so as a rule the larger one is used.
 */
static long install_stack(const struct thread *thread, const stack_t *wanted)
{
    const bool theirs = !(wanted->ss_flags & SS_DISABLE) &&
                        (wanted->ss_size >= thread->signal_stack.ss_size ||
                         (wanted->ss_size >= ROOM_FOR_TICKS && may_outlive_handler(wanted)));
    return SYSTEM(sigaltstack, theirs ? wanted : &thread->signal_stack, NULL);
}

void signal_stack_attach(struct thread *thread)
{
    SYSTEM(sigaltstack, NULL, &thread->alternate_stack);
    if (signals_owned())
        install_stack(thread, &thread->alternate_stack);
}

bool signal_stack_detach(struct thread *thread)
{
    return SYSTEM(sigaltstack, &thread->alternate_stack, NULL) == 0;
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = thread_self;
    if (!thread || process_is_vfork_child())
        return NEXT(sigaltstack)(stack, old);
    const struct thread_guard guard = thread_enter(thread);
    stack_t previous = thread->alternate_stack, real = { 0 };
    /* Let the kernel judge the request before putting our stack back. */
    const long result = SYSTEM(sigaltstack, stack, &real);
    if (result == 0 && stack) {
        SYSTEM(sigaltstack, NULL, &thread->alternate_stack);
        install_stack(thread, &thread->alternate_stack);
    }
    thread_leave(thread, &guard);
    if (result != 0) {
        errno = (int)-result;
        return -1;
    }
    if (!(previous.ss_flags & SS_DISABLE))
        previous.ss_flags |= real.ss_flags & SS_ONSTACK;
    if (old)
        *old = previous;
    return 0;
}
