#include "measure/runtime/signals.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "measure/runtime/process.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/wrap.h"

static struct owned_signal {
    int number;
    tick_handler *handler;
    struct sigaction wanted; /* the program's action */
} owned[2];

static uint64_t owned_bits;

static uint64_t bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* The kernel's mask is the first word of a sigset_t. */
static uint64_t bits_of(const sigset_t *set)
{
    uint64_t bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

static void set_bits(sigset_t *set, uint64_t bits)
{
    memcpy(set, &bits, sizeof bits);
}

static struct owned_signal *find_owned(int signal)
{
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        if (owned[i].handler && owned[i].number == signal)
            return &owned[i];
    return NULL;
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void send_again(const struct thread *thread, const siginfo_t *info)
{
    const long pid = SYSTEM(getpid);
    if (info->si_code == SI_TKILL)
        SYSTEM(rt_tgsigqueueinfo, pid, thread->kernel_id, info->si_signo, info);
    else if (SYSTEM(rt_sigqueueinfo, pid, info->si_signo, info) < 0)
        SYSTEM(kill, pid, info->si_signo);
}

/* The program waits for this signal with it blocked. Only really blocking it gets that right. */
static void give_up_signal(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    collectors_detach(thread);
    process_note_once(NOTE_SIGNAL_TAKEN, "sampling stopped early on threads that block and receive "
                                         "the signal it uses");
    set_bits(&context->uc_sigmask, bits_of(&context->uc_sigmask) | bit(info->si_signo));
    thread->given_up |= bit(info->si_signo);
    thread->blocked &= ~bit(info->si_signo); /* from now on the real mask tells */
    send_again(thread, info);
}

static void deliver_to_program(struct owned_signal *signal, siginfo_t *info, ucontext_t *context)
{
    const struct sigaction action = signal->wanted;
    if (!has_handler(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        signal->wanted.sa_handler = SIG_DFL;
    const uint64_t mask = bits_of(&context->uc_sigmask) | bits_of(&action.sa_mask) |
                          (action.sa_flags & SA_NODEFER ? 0 : bit(signal->number));
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal->number, info, context);
    else
        action.sa_handler(signal->number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    struct owned_signal *signal = find_owned(number);
    struct thread *thread = thread_self;
    const int saved_errno = errno;
    const bool was_busy = thread && thread->busy;
    if (thread)
        thread->busy = true;
    bool handled = signal->handler(thread, info, context);
    if (!handled && thread && thread->blocked & bit(number) && process_is_measured()) {
        give_up_signal(thread, info, context);
        handled = true;
    }
    if (thread)
        thread->busy = was_busy;
    errno = saved_errno;
    if (!handled)
        deliver_to_program(signal, info, context);
}

/* Whether the program has a handler of its own for the ticks' signal, and so may rely on masks. */
static bool is_awaited_by_handler(void)
{
    const struct owned_signal *signal = find_owned(TICK_SIGNAL);
    return signal && has_handler(&signal->wanted);
}

static void install_handler(const struct owned_signal *signal, struct sigaction *old)
{
    const bool interrupts = has_handler(&signal->wanted) && !(signal->wanted.sa_flags & SA_RESTART);
    struct sigaction action = { .sa_sigaction = on_signal,
                                .sa_flags =
                                    SA_SIGINFO | SA_ONSTACK | (interrupts ? 0 : SA_RESTART) };
    set_bits(&action.sa_mask, UINT64_MAX); /* sigfillset would leave out thread cancellation */
    NEXT(sigaction)(signal->number, &action, old);
}

void signals_own(int signal, tick_handler *handler)
{
    struct owned_signal *slot = owned;
    if (find_owned(signal))
        return;
    while (slot->handler)
        slot++;
    slot->number = signal;
    slot->handler = handler;
    owned_bits |= bit(signal);
    install_handler(slot, &slot->wanted);
}

uint64_t signals_owned(void)
{
    return owned_bits;
}

/* The program's handlers share the stack that ticks arrive on, so the larger of the two is used. */
static long install_stack(const struct thread *thread, const stack_t *wanted)
{
    const bool theirs =
        !(wanted->ss_flags & SS_DISABLE) && wanted->ss_size >= thread->signal_stack.ss_size;
    return SYSTEM(sigaltstack, theirs ? wanted : &thread->signal_stack, NULL);
}

void signals_attach(struct thread *thread, uint64_t *mask)
{
    thread->blocked |= *mask & owned_bits;
    thread->given_up = 0;
    *mask &= ~owned_bits;
    SYSTEM(sigaltstack, NULL, &thread->alternate_stack);
    install_stack(thread, &thread->alternate_stack);
}

bool signals_detach(struct thread *thread, uint64_t *mask)
{
    *mask |= thread->blocked;
    return SYSTEM(sigaltstack, &thread->alternate_stack, NULL) == 0;
}

/*
 * Ticks stay unblocked in the program's handlers too, or their time would go to the code that they
 * interrupted. The program still sees the mask that it set.
 */
static int set_foreign_action(int number, const struct sigaction *action, struct sigaction *old)
{
    static uint64_t removed_bits[NSIG];
    if (number <= 0 || number >= NSIG || !owned_bits)
        return NEXT(sigaction)(number, action, old);
    const uint64_t before = removed_bits[number];
    const uint64_t removed = action ? bits_of(&action->sa_mask) & owned_bits : before;
    if (removed != before && process_is_vfork_child())
        return NEXT(sigaction)(number, action, old);
    struct sigaction real;
    if (action) {
        real = *action;
        if (!is_awaited_by_handler())
            set_bits(&real.sa_mask, bits_of(&real.sa_mask) & ~removed);
    }
    const int result = NEXT(sigaction)(number, action ? &real : NULL, old);
    if (result == 0)
        removed_bits[number] = removed;
    if (result == 0 && old && old->sa_handler != SIG_DFL)
        set_bits(&old->sa_mask, bits_of(&old->sa_mask) | before);
    return result;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct owned_signal *signal = find_owned(number);
    if (!signal)
        return set_foreign_action(number, action, old);
    const struct sigaction previous = signal->wanted;
    if (action && process_is_vfork_child()) {
        NEXT(sigaction)(number, action, NULL);
    } else if (action) {
        signal->wanted = *action;
        install_handler(signal, NULL);
    }
    if (old)
        *old = previous;
    return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    if (find_owned(number))
        return set_handler(number, handler, SA_RESTART);
    return NEXT(signal)(number, handler);
}

/* What `signal` becomes in a strictly standard C program. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    if (find_owned(number))
        return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
    return NEXT(__sysv_signal)(number, handler);
}

static int change_mask(__typeof__(&sigprocmask) next, int how, const sigset_t *set, sigset_t *old)
{
    struct thread *thread = thread_self;
    if (!thread || thread->busy)
        return next(how, set, old);
    const uint64_t before = thread->blocked,
                   asked = set ? bits_of(set) & owned_bits & ~thread->given_up : 0;
    uint64_t after = before;
    sigset_t real;
    if (set) {
        after = how == SIG_BLOCK ? before | asked : how == SIG_UNBLOCK ? before & ~asked : asked;
        if (after != before && process_is_vfork_child())
            return next(how, set, old);
        real = *set;
        if (how != SIG_UNBLOCK)
            set_bits(&real, bits_of(set) & ~(owned_bits & ~thread->given_up));
    }
    thread->blocked = after; /* first: unblocking may deliver at once */
    const int result = next(how, set ? &real : NULL, old);
    if (result != 0)
        thread->blocked = before;
    else if (old)
        set_bits(old, bits_of(old) | before);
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
