/*
 * A timer's handler jumps out of whatever runs: computing, sleeping, or changing the signal mask.
 * A profiler must hold nothing across such a jump, and still sample `afterwards`.
 */
#include "hazard.h"

#include <poll.h>
#include <setjmp.h>
#include <sys/time.h>

static sigjmp_buf timed_out;

static void on_timeout(int number)
{
    siglongjmp(timed_out, number);
}

_Noreturn static void until_timeout(int round)
{
    sigset_t none;
    sigemptyset(&none);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20 + round % 199 }, NULL);
    for (;;) {
        if (round % 4 == 0)
            poll(NULL, 0, -1);
        else if (round % 4 == 1)
            pthread_sigmask(SIG_BLOCK, &none, NULL);
        else
            steps(1000);
    }
}

NOINLINE static void afterwards(void)
{
    spin(0.1);
}

int main(void)
{
    handle(SIGALRM, on_timeout, 0);
    for (volatile int round = 0; cpu_seconds() < 0.12; round++)
        if (!sigsetjmp(timed_out, 1))
            until_timeout(round);
    afterwards();
    puts("done");
    return 0;
}
