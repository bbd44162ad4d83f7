#include "measure/runtime/waits.h"

#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"

const struct wait_observer *waits_observer;

bool waits_are_needed(void)
{
    return waits_observer || ticker_can_interrupt();
}

static void change_tick_mask(int how)
{
    const uint64_t ticks = signal_bit(TICK_SIGNAL);
    SYSTEM(rt_sigprocmask, how, &ticks, NULL, sizeof ticks);
}

long waits_call(const void *function, const long arguments[CALL_ARGUMENTS], unsigned flags)
{
    long (*const call)(long, ...) = (long (*)(long, ...))function;
    const long *a = arguments;
    struct thread *thread = thread_self;
    const bool ours = thread && !thread->busy;
    const bool shielded =
        ours && flags & WAITS_INTERRUPTIBLE && ticker_can_interrupt() && !thread->mask.given_up;
    const bool observed = ours && waits_observer && *process_owns_memory;
    const uint32_t begun = observed ? waits_observer->begin(thread, function) : 0;
    if (shielded)
        change_tick_mask(SIG_BLOCK);
    const long result = call(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    if (shielded)
        change_tick_mask(SIG_UNBLOCK);
    if (observed)
        waits_observer->end(thread, function, begun);
    return result;
}
