/* The older ways to set actions and masks. Inside libc they would not pass our wrappers. */
#include "measure/runtime/signal_mask.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/wrap.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t bsd_signal(int number, sighandler_t handler);

static bool is_owned(int number)
{
    return number > 0 && number < NSIG && signals_owned() & signal_bit(number);
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags }, old;
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

#define SIGNAL_WRAPPER(name, flags)                                                                \
    EXPORTED sighandler_t name(int number, sighandler_t handler)                                   \
    {                                                                                              \
        return is_owned(number) ? set_handler(number, handler, flags)                              \
                                : NEXT(name)(number, handler);                                     \
    }

SIGNAL_WRAPPER(signal, SA_RESTART)
SIGNAL_WRAPPER(bsd_signal, SA_RESTART)
SIGNAL_WRAPPER(ssignal, SA_RESTART)
SIGNAL_WRAPPER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SIGNAL_WRAPPER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

/* 1 if the signal was blocked before, 0 if not, -1 on failure. */
static int change_one(int how, int number)
{
    sigset_t one, old;
    sigemptyset(&one);
    return sigaddset(&one, number) || sigprocmask(how, &one, &old) ? -1 : sigismember(&old, number);
}

EXPORTED int sighold(int number)
{
    return change_one(SIG_BLOCK, number) < 0 ? -1 : 0;
}

EXPORTED int sigrelse(int number)
{
    return change_one(SIG_UNBLOCK, number) < 0 ? -1 : 0;
}

EXPORTED int sigignore(int number)
{
    return set_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    struct sigaction old;
    if (!is_owned(number))
        return NEXT(sigset)(number, handler);
    sigaction(number, handler == SIG_HOLD ? NULL : &(struct sigaction){ .sa_handler = handler },
              &old);
    return change_one(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, number) ? SIG_HOLD
                                                                             : old.sa_handler;
}
