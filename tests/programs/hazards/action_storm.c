/*
 * One thread keeps changing the action for SIGURG, while another asks for it and gets the signal.
 * That one must never meet a mixture of two actions.
 */
#include "hazard.h"

#include <stdatomic.h>

static _Atomic bool is_over;
static _Atomic int received;

static bool is_blocked(int number)
{
    sigset_t mask;
    return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, number);
}

static void on_plain(int number)
{
    REQUIRE(number == SIGURG && !is_blocked(SIGUSR1));
    received++;
}

static void on_detailed(int number, siginfo_t *info, void *context)
{
    REQUIRE(info->si_signo == number && context && is_blocked(SIGUSR1));
    received++;
}

static void *alternate(void *unused)
{
    struct sigaction detailed = { .sa_sigaction = on_detailed, .sa_flags = SA_SIGINFO };
    sigaddset(&detailed.sa_mask, SIGUSR1);
    while (!is_over) {
        REQUIRE(sigaction(SIGURG, &detailed, NULL) == 0);
        handle(SIGURG, on_plain, 0);
    }
    return unused;
}

static void ask(void)
{
    struct sigaction seen;
    REQUIRE(sigaction(SIGURG, NULL, &seen) == 0);
    const bool is_detailed = seen.sa_handler != on_plain;
    REQUIRE(is_detailed == !!(seen.sa_flags & SA_SIGINFO));
    REQUIRE(is_detailed == sigismember(&seen.sa_mask, SIGUSR1));
}

int main(void)
{
    handle(SIGURG, on_plain, 0);
    const pthread_t other = start(alternate, NULL);
    for (int round = 0; round < 500; round++) {
        for (int i = 0; i < 200; i++)
            ask();
        raise(SIGURG);
    }
    is_over = true;
    finish(other);
    REQUIRE(received);

    handle(SIGURG, on_plain, SA_RESETHAND);
    received = 0;
    for (int i = 0; i < 20; i++)
        raise(SIGURG);
    compute(0.25);
    printf("%d\n", received);
    return 0;
}
