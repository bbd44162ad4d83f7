/*
 * Computes below 100 frames and prints how long that took. With an argument, an empty signal
 * handler runs meanwhile, at 10 kHz of the task clock.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "measure/shared/task_clock.h"

static volatile uint64_t sink;

static void empty_handler(int number)
{
    (void)number;
}

static int start_empty_handler(void)
{
    struct perf_event_attr attributes = task_clock_attributes(99382);
    attributes.disabled = 0;
    signal(SIGURG, empty_handler);
    const int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    return fd < 0 || fcntl(fd, F_SETOWN, getpid()) || fcntl(fd, F_SETSIG, SIGURG) ||
           fcntl(fd, F_SETFL, O_ASYNC);
}

__attribute__((noinline)) static void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    uint64_t x = sink;
    if (depth)
        descend(depth - 1);
    for (long i = 0; !depth && i < 100000000; i++)
        x = (x ^ (x >> 29)) * 6364136223846793005U + 1;
    sink = x;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1 && start_empty_handler())
        return 1;
    const uint64_t start = clock_ns(CLOCK_MONOTONIC);
    descend(100);
    printf("%f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e9);
    return 0;
}
