/*
 * Sets every signal to its default and then ignores them all, as a daemon does, through the
 * family of calls that its argument names. No tick may kill it, and `afterwards` is sampled.
 */
#include "hazard.h"

#include <sys/syscall.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef sighandler_t setter(int number, sighandler_t handler);

setter bsd_signal;

static sighandler_t by_sigaction(int number, sighandler_t handler)
{
    struct sigaction old;
    const struct sigaction action = { .sa_handler = handler };
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

static sighandler_t by_sigignore(int number, sighandler_t handler)
{
    const sighandler_t old = signal(number, SIG_DFL);
    return handler == SIG_IGN && sigignore(number) != 0 ? SIG_ERR : old;
}

static sighandler_t by_system_call(int number, sighandler_t handler)
{
    struct {
        sighandler_t handler;
        uint64_t flags, restorer, mask;
    } action = { .handler = handler }, old;
    return syscall(SYS_rt_sigaction, number, &action, &old, 8) == 0 ? old.handler : SIG_ERR;
}

static void reset_all(setter *set)
{
    const sighandler_t actions[] = { SIG_DFL, SIG_IGN, SIG_DFL };
    for (int i = 0; i < COUNT(actions); i++) {
        for (int number = 1; number <= SIGRTMAX; number++) {
            if (number == SIGKILL || number == SIGSTOP || (number > SIGSYS && number < SIGRTMIN))
                continue;
            const sighandler_t old = set(number, actions[i]);
            REQUIRE(i ? old == actions[i - 1] : old == SIG_DFL || old == SIG_IGN);
        }
        compute(0.007);
    }
}

NOINLINE static void afterwards(void)
{
    spin(0.1);
}

int main(int argc, char **argv)
{
    setter *const usual[] = { by_sigaction, signal, __sysv_signal, NULL };
    setter *const old[] = { sysv_signal, bsd_signal, ssignal, sigset, by_sigignore, NULL };
    setter *const raw[] = { by_system_call, NULL };
    REQUIRE(argc == 2);
    for (setter *const *set = is(argv[1], "usual") ? usual : is(argv[1], "old") ? old : raw; *set;)
        reset_all(*set++);
    compute(0.03);
    afterwards();
    puts("done");
    return 0;
}
