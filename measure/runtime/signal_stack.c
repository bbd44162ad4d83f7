#include "measure/runtime/signal_stack.h"

#include <errno.h>

#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/waits.h"
#include "measure/runtime/wrap.h"

#define DISARMS_ITSELF (1U << 31) /* SS_AUTODISARM, which glibc does not name */

enum { LEAST_KEPT = 32 * 1024, ROOM_FOR_TICKS = 64 * 1024 };

/*
 * The program's handlers share the stack that ticks arrive on, so the larger of the two is used.
 * One that disarms itself is for handlers that switch contexts, which ours would not survive.
 */
static void install_stack(const struct thread *thread, const stack_t *wanted)
{
    const size_t least =
        (unsigned)wanted->ss_flags & DISARMS_ITSELF ? ROOM_FOR_TICKS : thread->signal_stack.ss_size;
    const bool theirs = !(wanted->ss_flags & SS_DISABLE) && wanted->ss_size >= least;
    SYSTEM(sigaltstack, theirs ? wanted : &thread->signal_stack, NULL);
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
    if (result == 0 && stack)
        signal_stack_attach(thread);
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

static bool comes_on_stack(int signal, uint64_t ready)
{
    struct sigaction action;
    return ready & signal_bit(signal) && NEXT(sigaction)(signal, NULL, &action) == 0 &&
           action.sa_flags & SA_ONSTACK;
}

/* Libraries of coroutines set a new stack, and enter it by a user's signal that they kept blocked.
 */
static bool enters_coroutine(const struct thread *thread, const sigset_t *mask)
{
    const stack_t *wanted = &thread->alternate_stack;
    uint64_t ready = 0, blocked;
    if (wanted->ss_flags & SS_DISABLE || wanted->ss_size < LEAST_KEPT || !signals_owned() ||
        SYSTEM(rt_sigpending, &ready, sizeof ready) != 0 || !ready ||
        !system_read(&blocked, (uintptr_t)mask, sizeof blocked))
        return false;
    ready &= ~blocked;
    return (comes_on_stack(SIGUSR1, ready) || comes_on_stack(SIGUSR2, ready)) &&
           !process_is_vfork_child();
}

/* A coroutine goes on using the handler's frame, so no tick may ever arrive on that stack. */
static int enter_coroutine(struct thread *thread, const sigset_t *mask)
{
    const uint64_t ticks = signals_owned();
    uint64_t before = 0;
    sigset_t shielded = *mask;
    set_bits(&shielded, bits_of(mask) | ticks);
    SYSTEM(rt_sigprocmask, SIG_BLOCK, &ticks, &before, sizeof ticks);
    const bool is_lent = SYSTEM(sigaltstack, &thread->alternate_stack, NULL) == 0;
    const int result = NEXT(sigsuspend)(&shielded);
    if (is_lent)
        SYSTEM(sigaltstack, &thread->signal_stack, NULL);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    return result;
}

EXPORTED int sigsuspend(const sigset_t *mask)
{
    struct thread *thread = thread_self;
    if (thread && !thread->busy && enters_coroutine(thread, mask))
        return enter_coroutine(thread, mask);
    return (int)waits_call(NEXT(sigsuspend), (const long[CALL_ARGUMENTS]){ (long)mask }, 0);
}
