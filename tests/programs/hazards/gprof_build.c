/*
 * Built with -pg, and with a CPU-time timer of its own beside gprof's; a profiler must leave both
 * running.
 */
#include "hazard.h"

#include <sys/time.h>

static volatile sig_atomic_t ticks;

static void count_tick(int number)
{
    (void)number;
    ticks++;
}

int main(void)
{
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM };
    const struct itimerspec every = { { 0, 10000000 }, { 0, 10000000 } };
    struct itimerval gprof_timer;
    struct sigaction gprof_action;
    timer_t timer;
    handle(SIGVTALRM, count_tick, SA_RESTART);
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &every, NULL) == 0);
    while (ticks < 5 || cpu_seconds() < 0.2)
        compute(0.001);
    REQUIRE(getitimer(ITIMER_PROF, &gprof_timer) == 0);
    REQUIRE(sigaction(SIGPROF, NULL, &gprof_action) == 0 && gprof_action.sa_handler != SIG_DFL);
    printf("gprof ticks every %ld microseconds\n", (long)gprof_timer.it_interval.tv_usec);
    return 0;
}
