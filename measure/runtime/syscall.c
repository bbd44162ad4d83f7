/* libc's syscall(), through which come control requests and futex waits. */
#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <unistd.h>

#include "measure/measure.h"
#include "measure/runtime/control.h"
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

EXPORTED long syscall(long number, ...)
{
    long a[CALL_ARGUMENTS] = { number };
    va_list rest;
    va_start(rest, number);
    for (int i = 1; i < CALL_ARGUMENTS; i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    if (!thread_self) /* perhaps an allocator is starting, and dlsym would allocate */
        return with_errno(arch_syscall(number, a[1], a[2], a[3], a[4], a[5], a[6]));
    if (is_futex_wait(number, a[2]))
        return waits_call(NEXT(syscall), a, 0);
    if (number == SYS_getpid && a[1] == MEASURE_REQUEST_ &&
        (a[2] == MEASURE_PAUSE_ || a[2] == MEASURE_RESUME_))
        control_set_paused(a[2] == MEASURE_PAUSE_);
    return NEXT(syscall)(number, a[1], a[2], a[3], a[4], a[5], a[6]);
}
