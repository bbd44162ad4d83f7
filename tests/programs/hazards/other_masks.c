/*
 * Blocks all signals by other ways than sigprocmask: a handler's mask, a thread attribute, a saved
 * context and sighold. Each part must be sampled, see the mask it asked for, and find no tick
 * pending.
 */
#include "hazard.h"

#include <setjmp.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static sigset_t everything, nothing;

static void check(int blocked)
{
    sigset_t mask, pending;
    REQUIRE(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigpending(&pending) == 0);
    for (int number = SIGURG; number < NSIG; number = number < SIGRTMIN ? SIGRTMIN : number + 1) {
        REQUIRE(sigismember(&mask, number) == blocked);
        REQUIRE(!sigismember(&pending, number));
    }
}

NOINLINE static void *while_blocked(void *unused)
{
    spin(0.2);
    check(true);
    return unused;
}

static void on_signal(int number)
{
    while_blocked(&number);
}

static void in_handler(void)
{
    const struct sigaction action = { .sa_handler = on_signal, .sa_mask = everything };
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

static void by_attribute(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &everything);
    REQUIRE(pthread_create(&thread, &attributes, while_blocked, NULL) == 0);
    finish(thread);
}

static void by_jump(void)
{
    static sigjmp_buf open, closed;
    if (sigsetjmp(open, 1))
        return;
    sigprocmask(SIG_SETMASK, &everything, NULL);
    if (!sigsetjmp(closed, 1)) {
        sigprocmask(SIG_SETMASK, &nothing, NULL);
        siglongjmp(closed, 1);
    }
    while_blocked(NULL);
    siglongjmp(open, 1);
}

static void by_sighold(void)
{
    for (int number = 1; number < NSIG; number++)
        sighold(number);
    while_blocked(NULL);
    for (int number = 1; number < NSIG; number++)
        sigrelse(number);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    sigfillset(&everything);
    sigemptyset(&nothing);
    if (is(argv[1], "handler"))
        in_handler();
    else if (is(argv[1], "attribute"))
        by_attribute();
    else if (is(argv[1], "jump"))
        by_jump();
    else
        by_sighold();
    check(false);
    puts("done");
    return 0;
}
