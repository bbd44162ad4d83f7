#include "measure/runtime/coroutine.h"

#include "measure/runtime/process.h"
#include "measure/runtime/signal_stack.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/waits.h"
#include "measure/runtime/wrap.h"

enum { LEAST_STACK = 32 * 1024 };

static uint64_t if_on_stack(int signal, uint64_t mask)
{
    struct sigaction action;
    return mask & signal_bit(signal) && NEXT(sigaction)(signal, NULL, &action) == 0 &&
                   action.sa_flags & SA_ONSTACK
               ? signal_bit(signal)
               : 0;
}

void coroutine_expect(struct thread *thread, uint64_t mask)
{
    const stack_t *stack = &thread->alternate_stack;
    if (signals_owned() && !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= LEAST_STACK)
        thread->coroutine.awaited = if_on_stack(SIGUSR1, mask) | if_on_stack(SIGUSR2, mask);
}

bool coroutine_begin(struct thread *thread, uint64_t mask)
{
    const uint64_t let_in = thread->coroutine.awaited & ~mask, ticks = signals_owned();
    uint64_t pending = 0, before = 0;
    if (!let_in || process_is_vfork_child())
        return false;
    thread->coroutine.awaited &= mask;
    SYSTEM(rt_sigpending, &pending, sizeof pending);
    if (!(pending & let_in))
        return false;
    if (ticks & ~mask)
        process_note_once(
            NOTE_LENT_STACK,
            "a signal handler that may start a coroutine was not sampled; if code "
            "kept its signal mask, that code's time is missing or in the wrong place");
    SYSTEM(rt_sigprocmask, SIG_BLOCK, &ticks, &before, sizeof ticks);
    thread->coroutine.shield = ticks & ~before;
    SYSTEM(sigaltstack, &thread->alternate_stack, NULL);
    return true;
}

void coroutine_end(struct thread *thread, uint64_t shield)
{
    signal_stack_replace(thread);
    thread->coroutine.shield = 0;
    SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &shield, NULL, sizeof shield);
}

void coroutine_notice_jump(struct thread *thread)
{
    stack_t real = { 0 };
    if (thread->coroutine.shield && SYSTEM(sigaltstack, NULL, &real) == 0 &&
        !(real.ss_flags & SS_ONSTACK) && !process_is_vfork_child())
        coroutine_end(thread, thread->coroutine.shield);
}

EXPORTED int sigsuspend(const sigset_t *mask)
{
    struct thread *thread = thread_self;
    if (!thread || thread->busy || !thread->coroutine.awaited ||
        !coroutine_begin(thread, bits_of(mask)))
        return (int)waits_call(NEXT(sigsuspend), (const long[CALL_ARGUMENTS]){ (long)mask }, 0);
    const uint64_t shield = thread->coroutine.shield;
    sigset_t shielded = *mask;
    set_bits(&shielded, bits_of(mask) | shield);
    const int result = NEXT(sigsuspend)(&shielded);
    coroutine_end(thread, shield);
    return result;
}
