#include "measure/runtime/signals.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "measure/runtime/lasting.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/wrap.h"

/*
 * An action that the program has asked for. None is ever changed or freed, so any thread or handler
 * can read one whole without a lock, which a fork or a jump could leave taken.
 */
struct action {
    sighandler_t handler;
    int flags;
    uint64_t mask;
    const struct action *next; /* of all that are kept */
};

static struct owned_signal {
    int number;
    tick_handler *handler;
    const struct action *_Atomic wanted;
    struct action inherited;
} owned[2];

static uint64_t owned_bits;

static struct owned_signal *find_owned(int signal)
{
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        if (owned[i].handler && owned[i].number == signal)
            return &owned[i];
    return NULL;
}

static struct action action_from(const struct sigaction *given)
{
    return (struct action){ given->sa_handler, given->sa_flags, bits_of(&given->sa_mask), NULL };
}

static struct sigaction sigaction_from(const struct action *action)
{
    struct sigaction result = { .sa_handler = action->handler, .sa_flags = action->flags };
    set_bits(&result.sa_mask, action->mask);
    return result;
}

/* A lasting one that equals `action`. NULL without memory. */
static const struct action *keep(struct action action)
{
    static const struct action *_Atomic kept;
    for (const struct action *each = action.next = kept; each; each = each->next)
        if (each->handler == action.handler && each->flags == action.flags &&
            each->mask == action.mask)
            return each;
    struct action *fresh = lasting_allocate(sizeof *fresh);
    if (!fresh)
        return NULL;
    *fresh = action;
    while (!atomic_compare_exchange_weak(&kept, &fresh->next, fresh))
        continue;
    return fresh;
}

static bool has_handler(const struct action *action)
{
    return action->handler != SIG_DFL && action->handler != SIG_IGN;
}

static void send_again(const siginfo_t *info)
{
    const long pid = SYSTEM(getpid), thread = SYSTEM(gettid);
    if (info->si_code == SI_TKILL)
        SYSTEM(rt_tgsigqueueinfo, pid, thread, info->si_signo, info);
    else if (SYSTEM(rt_sigqueueinfo, pid, info->si_signo, info) < 0)
        SYSTEM(kill, pid, info->si_signo);
}

/* The program waits for this signal with it blocked. Only really blocking it gets that right. */
static void give_up_signal(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    collectors_silence(thread);
    process_note_once(NOTE_SIGNAL_TAKEN, "sampling stopped early on threads that block and receive "
                                         "the signal it uses");
    set_bits(&context->uc_sigmask, bits_of(&context->uc_sigmask) | signal_bit(info->si_signo));
    thread->mask.given_up |= signal_bit(info->si_signo); /* from now on the real mask tells */
    send_again(info);
}

/* The action for one delivery. One that resets itself goes to a single thread. */
static const struct action *take_action(struct owned_signal *signal)
{
    const struct action *action = signal->wanted;
    while (has_handler(action) && action->flags & SA_RESETHAND) {
        const struct action *reset =
            keep((struct action){ SIG_DFL, action->flags, action->mask, NULL });
        if (!reset || atomic_compare_exchange_strong(&signal->wanted, &action, reset))
            break;
    }
    return action;
}

static void deliver_to_program(struct owned_signal *signal, siginfo_t *info, ucontext_t *context)
{
    const struct action *taken = take_action(signal);
    if (!has_handler(taken))
        return;
    const struct sigaction action = sigaction_from(taken);
    const uint64_t mask = bits_of(&context->uc_sigmask) | bits_of(&action.sa_mask) |
                          (action.sa_flags & SA_NODEFER ? 0 : signal_bit(signal->number));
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
    if (!handled && thread &&
        mask_believed(&thread->mask, bits_of(&((ucontext_t *)context)->uc_sigmask)) &
            signal_bit(number) &&
        process_is_measured()) {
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
    return signal && has_handler(signal->wanted);
}

/* Ours restarts calls unless the program's would not, which another thread may change meanwhile. */
static void install_handler(const struct owned_signal *signal)
{
    for (const struct action *served = NULL, *wanted; (wanted = signal->wanted) != served;
         served = wanted) {
        const bool interrupts = has_handler(wanted) && !(wanted->flags & SA_RESTART);
        struct sigaction action = { .sa_sigaction = on_signal,
                                    .sa_flags =
                                        SA_SIGINFO | SA_ONSTACK | (interrupts ? 0 : SA_RESTART) };
        set_bits(&action.sa_mask, UINT64_MAX); /* sigfillset would leave out thread cancellation */
        NEXT(sigaction)(signal->number, &action, NULL);
    }
}

void signals_own(int signal, tick_handler *handler)
{
    struct owned_signal *slot = owned;
    if (find_owned(signal))
        return;
    while (slot->handler)
        slot++;
    struct sigaction inherited = { 0 };
    NEXT(sigaction)(signal, NULL, &inherited);
    slot->inherited = action_from(&inherited);
    slot->wanted = &slot->inherited;
    slot->number = signal;
    slot->handler = handler;
    owned_bits |= signal_bit(signal);
    install_handler(slot);
}

uint64_t signals_owned(void)
{
    return owned_bits;
}

/*
 * Ticks stay unblocked in the program's handlers too, or their time would go to the code that they
 * interrupted. The program still sees the mask that it set.
 */
static int set_foreign_action(int number, const struct sigaction *action, struct sigaction *old)
{
    static _Atomic uint64_t removed_bits[NSIG];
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
    if (result == 0 && action)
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
    const struct action *previous = signal->wanted;
    if (action && process_is_vfork_child()) {
        NEXT(sigaction)(number, action, NULL);
    } else if (action) {
        const struct action *wanted = keep(action_from(action));
        if (!wanted) {
            errno = ENOMEM;
            return -1;
        }
        previous = atomic_exchange(&signal->wanted, wanted);
        install_handler(signal);
    }
    if (old)
        *old = sigaction_from(previous);
    return 0;
}

static bool is_ignored(const struct owned_signal *signal)
{
    return signal->handler && signal->wanted->handler == SIG_IGN;
}

void signals_before_exec(void)
{
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) {
        if (!is_ignored(&owned[i]))
            continue;
        /* Ignoring a signal discards it, but one that is pending must be inherited too. */
        const uint64_t only = signal_bit(owned[i].number);
        siginfo_t info = { 0 };
        const long taken =
            SYSTEM(rt_sigtimedwait, &only, &info, &(struct timespec){ 0 }, sizeof only);
        NEXT(sigaction)(owned[i].number, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
        if (taken > 0 && !owned[i].handler(NULL, &info, NULL))
            send_again(&info);
    }
}

void signals_after_failed_exec(void)
{
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        if (is_ignored(&owned[i]))
            install_handler(&owned[i]);
}
