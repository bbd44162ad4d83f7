/*
 * A library to preload, which makes any work of many steps long. Once a file named `slow` exists,
 * each look at the clock that paces progress bars finds a second gone. The tenth look removes the
 * file and waits until a key is typed. With SLOW_ALWAYS set, every look finds a second gone.
 */
#define _GNU_SOURCE
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    static int looks;
    const int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock != CLOCK_MONOTONIC_COARSE)
        return result;
    looks += getenv("SLOW_ALWAYS") != NULL;
    if (access("slow", F_OK) == 0 && ++looks % 10 == 0 && unlink("slow") == 0)
        poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
    now->tv_sec += looks;
    return result;
}
