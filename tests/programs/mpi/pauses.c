/*
 * Each letter of the argument is a step: p pauses, r resumes, t sends the pause signal, s sleeps,
 * b is a barrier, w is one in which a timer sends the pause signal to rank 0, and x exits at once.
 * A second argument says that measuring starts paused. Each rank writes down for how long it was
 * measured.
 */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "measure/measure.h"
#include "truth.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void toggle_in_barrier(void)
{
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){ .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2 },
                 &timer);
    if (rank == 0)
        timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 100 * 1000 * 1000 },
                      NULL);
    else
        usleep(300 * 1000);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int count, char **words)
{
    int is_on = count < 3;
    MPI_Init(&count, &words);
    double since = now();
    begin_truth();
    for (const char *step = words[1]; *step; step++) {
        if (*step == 'p')
            measure_pause();
        else if (*step == 'r')
            measure_resume();
        else if (*step == 't')
            raise(SIGUSR2);
        else if (*step == 's')
            usleep(100 * 1000);
        else if (*step == 'b')
            MPI_Barrier(MPI_COMM_WORLD);
        else if (*step == 'w')
            toggle_in_barrier();
        else
            _exit(0);
        const double until = now();
        fprintf(truth, "measured %d %.9f\n", rank, is_on ? until - since : 0);
        since = until;
        const int toggles = *step == 't' || (*step == 'w' && rank == 0);
        is_on = *step == 'r' || (*step != 'p' && is_on != toggles);
    }
    return MPI_Finalize();
}
