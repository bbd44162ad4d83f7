/*
 * Times itself with SIGPROF and setitimer; a profiler must leave that signal and timer to the
 * program and still sample the whole run.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

static void count_tick(int number)
{
    (void)number;
    ticks++;
}

int main(void)
{
    struct sigaction action = { .sa_handler = count_tick, .sa_flags = SA_RESTART }, previous;
    struct itimerval period = { { 0, 20000 }, { 0, 20000 } }, off = { { 0, 0 }, { 0, 0 } }, before;
    volatile uint64_t state = 1;

    sigaction(SIGPROF, &action, &previous);
    setitimer(ITIMER_PROF, &period, &before);
    printf("handler was free: %s\n", previous.sa_handler == SIG_DFL ? "yes" : "no");
    printf("timer was free: %s\n", timerisset(&before.it_interval) ? "no" : "yes");
    while (ticks < 15)
        state = churn(state, 10000);

    setitimer(ITIMER_PROF, &off, NULL);
    int ticks_at_stop = ticks;
    state = churn(state, 100000000);
    printf("ticks after stopping: %d\n", ticks - ticks_at_stop);
    return 0;
}
