/*
 * Does nothing but make the calls that a profiler wraps, from its own signal handler too, so that
 * most ticks land in the profiler's code.
 */
#include "hazard.h"

#include <sys/time.h>

static void call_wrappers(int number)
{
    const int saved_errno = errno;
    sigset_t all, before;
    stack_t stack;
    sigfillset(&all);
    REQUIRE(pthread_sigmask(SIG_BLOCK, &all, &before) == 0);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &before, NULL) == 0);
    REQUIRE(sigaltstack(NULL, &stack) == 0 && signal(SIGURG, SIG_DFL) == SIG_DFL);
    REQUIRE(read(-1, &number, 1) == -1 && errno == EBADF);
    errno = saved_errno;
}

static void *storm(void *unused)
{
    while (cpu_seconds() < 0.1)
        for (int i = 0; i < 100; i++)
            call_wrappers(0);
    return unused;
}

int main(void)
{
    handle(SIGALRM, call_wrappers, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
    const pthread_t thread = start(storm, NULL);
    storm(NULL);
    finish(thread);
    puts("done");
    return 0;
}
