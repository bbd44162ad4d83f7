#include "measure/plugins/mem/leftovers.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "measure/plugins/mem/blocks.h"

enum { PATIENCE_S = 1, CLOSE_RANGE = 436, MOST_CLOSED = 1 << 20 };

bool leftovers_are_released;

extern FILE *_IO_list_all;

/* Nothing that it does may reach a file. */
static void cut_off(void)
{
    struct rlimit limit = { 0, 0 };
    if (arch_syscall(CLOSE_RANGE, 0, UINT32_MAX, 0, 0, 0, 0) != 0)
        SYSTEM(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (rlim_t fd = 0; fd < limit.rlim_cur && fd < MOST_CLOSED; fd++)
        SYSTEM(close, fd);
    for (FILE *stream = _IO_list_all; stream; stream = stream->_chain) {
        stream->_IO_write_ptr = stream->_IO_write_base;
        stream->_IO_read_ptr = stream->_IO_read_end;
    }
}

/* Another thread may have held a lock that it needs. */
static void limit_time(void)
{
    const uint64_t default_action[4] = { 0 }, alarm = UINT64_C(1) << (SIGALRM - 1);
    SYSTEM(rt_sigaction, SIGALRM, default_action, NULL, sizeof alarm);
    SYSTEM(setitimer, ITIMER_REAL, (&(struct itimerval){ .it_value.tv_sec = PATIENCE_S }));
    SYSTEM(rt_sigprocmask, SIG_UNBLOCK, &alarm, NULL, sizeof alarm);
}

static void release_in_child(void)
{
    static const char *const functions[] = { "_ZN9__gnu_cxx9__freeresEv", "__libc_freeres" };
    SYSTEM(prctl, PR_SET_DUMPABLE, 0);
    limit_time();
    cut_off();
    blocks_unlock();
    *account_is_on = leftovers_are_released = true;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void (*const release)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, functions[i]);
        if (release)
            release();
    }
    SYSTEM(exit_group, 0);
}

bool leftovers_release(void)
{
    int status = 1;
    const long child = SYSTEM(clone, 0); /* which sends no SIGCHLD */
    if (!child)
        release_in_child();
    if (child > 0)
        SYSTEM(wait4, child, &status, __WALL);
    return !status;
}
