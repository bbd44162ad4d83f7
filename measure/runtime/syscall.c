/* libc's syscall(), through which come control requests, and calls that bypass other wrappers. */
#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <unistd.h>

#include "measure/measure.h"
#include "measure/runtime/control.h"
#include "measure/runtime/exec.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/regions.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/waits.h"
#include "measure/runtime/wrap.h"

static bool is_futex_wait(long number, long operation)
{
    const int command = (int)operation & FUTEX_CMD_MASK;
    return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET);
}

static long with_errno(long result)
{
    enum { LARGEST_ERRNO = 4095 };
    if (result >= 0 || result < -LARGEST_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

/* `a` has the number, then the arguments. */
static long pass_on(const long *a)
{
    return NEXT(syscall)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

static long exec(const long *a, int path)
{
    const uint64_t prepared = exec_prepare((const char *)a[path], (char *const *)a[path + 2]);
    return exec_failed((int)pass_on(a), prepared);
}

static long set_action(const long *a)
{
    struct kernel_action {
        sighandler_t handler;
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } *wanted = (struct kernel_action *)a[2], *old = (struct kernel_action *)a[3];
    if (a[1] <= 0 || a[1] >= NSIG || !(signals_owned() & signal_bit((int)a[1])))
        return pass_on(a);
    struct sigaction action = { 0 }, previous;
    if (wanted) {
        action =
            (struct sigaction){ .sa_handler = wanted->handler, .sa_flags = (int)wanted->flags };
        set_bits(&action.sa_mask, wanted->mask);
    }
    sigaction((int)a[1], wanted ? &action : NULL, &previous);
    if (old)
        *old = (struct kernel_action){ previous.sa_handler, (unsigned)previous.sa_flags,
                                       previous.sa_restorer, bits_of(&previous.sa_mask) };
    return 0;
}

EXPORTED long syscall(long number, ...)
{
    long a[CALL_ARGUMENTS] = { number };
    va_list rest;
    va_start(rest, number);
    for (int i = 1; i < CALL_ARGUMENTS; i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    if (!log_header) /* perhaps an allocator is starting, and dlsym would allocate */
        return linkage_needs_preload
                   ? with_errno(arch_syscall(number, a[1], a[2], a[3], a[4], a[5], a[6]))
                   : pass_on(a);
    if (is_futex_wait(number, a[2]))
        return waits_call(NEXT(syscall), a, 0);
    if (number == SYS_execve || number == SYS_execveat)
        return exec(a, number == SYS_execve ? 1 : 2);
    if (number == SYS_fork || (number == SYS_clone && (int)a[1] == SIGCHLD && !a[2]))
        return process_fork(pass_on, a);
    if (number == SYS_rt_sigaction) {
        a[1] = (int)a[1];
        return set_action(a);
    }
    if (number == SYS_getpid && a[1] == MEASURE_REQUEST_ &&
        (a[2] == MEASURE_BEGIN_ || a[2] == MEASURE_END_)) {
        regions_request(a[2] == MEASURE_BEGIN_ ? (const char *)a[3] : NULL);
        return 0;
    }
    if (number == SYS_getpid && a[1] == MEASURE_REQUEST_ &&
        (a[2] == MEASURE_PAUSE_ || a[2] == MEASURE_RESUME_))
        control_set_paused(a[2] == MEASURE_PAUSE_);
    return pass_on(a);
}
