#include "measure/runtime/signal_mask.h"

#include <pthread.h>

#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/wrap.h"

/* Without the bits that the kernel or libc may drop: the unblockable two, and libc's own two. */
static uint64_t comparable(uint64_t real)
{
    return real & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(32) | signal_bit(33) |
                    signals_owned());
}

uint64_t mask_believed(const struct signal_mask *mask, uint64_t real)
{
    const uint64_t ours = signals_owned() & ~mask->given_up;
    for (int i = 0; i < REMEMBERED_MASKS; i++)
        if (mask->recent[i].real == comparable(real))
            return mask->recent[i].blocked & ours;
    /* A handler is running. Nobody blocks these two but by blocking everything. */
    const uint64_t obscure = signal_bit(SIGSTKFLT) | signal_bit(SIGPWR);
    return (real & obscure) == obscure ? ours : mask->recent[0].blocked & ours;
}

static uint64_t real_mask(void)
{
    uint64_t real = 0;
    SYSTEM(rt_sigprocmask, SIG_BLOCK, NULL, &real, sizeof real);
    return real;
}

uint64_t mask_believed_now(void)
{
    return thread_self ? mask_believed(&thread_self->mask, real_mask()) : 0;
}

static void remember(struct signal_mask *mask, uint64_t real, uint64_t blocked)
{
    int i = 0;
    while (i < REMEMBERED_MASKS - 1 && mask->recent[i].real != comparable(real))
        i++;
    memmove(mask->recent + 1, mask->recent, (size_t)i * sizeof *mask->recent);
    mask->recent[0] = (struct belief){ comparable(real), blocked };
}

void mask_attach(struct signal_mask *mask, uint64_t inherited, uint64_t *real)
{
    mask->given_up = 0;
    for (int i = 0; i < REMEMBERED_MASKS; i++)
        mask->recent[i] =
            (struct belief){ comparable(*real), inherited | (*real & signals_owned()) };
    *real &= ~signals_owned();
}

static uint64_t apply(int how, uint64_t mask, uint64_t bits)
{
    return how == SIG_BLOCK ? mask | bits : how == SIG_UNBLOCK ? mask & ~bits : bits;
}

static int change_mask(__typeof__(&sigprocmask) next, int how, const sigset_t *set, sigset_t *old)
{
    struct thread *thread = thread_self;
    /*
     * The runtime works with everything blocked, and has called a library. Any mask that is set
     * through libc unblocks cancellation, which would end the thread with libunwind's lock held.
     */
    if (thread && thread->busy)
        return next(how, NULL, old);
    if (!thread || (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
        return next(how, set, old);
    coroutine_notice_jump(thread);
    struct signal_mask *mask = &thread->mask;
    const uint64_t ours = signals_owned() & ~mask->given_up;
    const uint64_t real = real_mask(), before = mask_believed(mask, real);
    sigset_t passed;
    if (set) {
        const uint64_t after = apply(how, before, bits_of(set) & ours);
        if (after != before && process_is_vfork_child())
            return next(how, set, old);
        passed = *set;
        if (how != SIG_UNBLOCK)
            set_bits(&passed, bits_of(set) & ~ours);
        remember(mask, real, before);
        remember(mask, apply(how, real, bits_of(&passed)),
                 after); /* first: it may deliver at once */
    }
    const bool lends = set && coroutine_begin(thread, apply(how, real, bits_of(&passed)));
    const uint64_t shield = thread->coroutine.shield;
    if (set)
        set_bits(&passed,
                 how == SIG_UNBLOCK ? bits_of(&passed) & ~shield : bits_of(&passed) | shield);
    const int result = next(how, set ? &passed : NULL, old);
    if (lends)
        coroutine_end(thread, shield);
    if (result == 0 && old)
        set_bits(old, (bits_of(old) & ~shield) | before);
    return result;
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(sigprocmask), how, set, old);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(pthread_sigmask), how, set, old);
}
