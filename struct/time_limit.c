#include "struct/time_limit.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LIMIT_NS = 20 * 1000 * 1000 };

static _Thread_local jmp_buf *volatile escape;

static void leave(int number)
{
    (void)number;
    if (escape)
        longjmp(*escape, 1);
}

/* By system calls, since older C libraries keep timers in a library of their own. */
bool time_limit_run(void (*work)(void *state), void *state)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM };
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    sigaction(SIGVTALRM,
              &(struct sigaction){ .sa_handler = leave, .sa_flags = SA_NODEFER | SA_RESTART },
              NULL);
    int timer = -1;
    syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    jmp_buf here;
    volatile bool has_finished = false;
    if (!setjmp(here)) {
        escape = &here;
        syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){ .it_value.tv_nsec = LIMIT_NS },
                NULL);
        work(state);
        has_finished = true;
    }
    escape = NULL;
    syscall(SYS_timer_delete, timer);
    return has_finished;
}
