/* Spends time in the kernel before and after a long sleep. Prints when the sleep began. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "work.h"

static double seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static NOINLINE void burst(int fd)
{
    static char bytes[1 << 20];
    const double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.1;
    while (seconds(CLOCK_THREAD_CPUTIME_ID) < end) {
        sink += (uint64_t)read(fd, bytes, sizeof bytes);
        for (volatile int i = 0; i < 30000; i++)
            continue;
    }
}

static NOINLINE void early(int fd)
{
    static char many[8 << 20];
    burst(fd);
    for (int i = 0; i < 10; i++) /* it ends in the kernel, long after its last tick outside */
        sink += (uint64_t)read(fd, many, sizeof many);
}

static NOINLINE void late(int fd)
{
    burst(fd);
    sink += 2;
}

int main(void)
{
    const double start = seconds(CLOCK_MONOTONIC);
    const int fd = open("/dev/zero", O_RDONLY);
    early(fd);
    printf("%f\n", seconds(CLOCK_MONOTONIC) - start);
    usleep(400 * 1000);
    late(fd);
    return 0;
}
