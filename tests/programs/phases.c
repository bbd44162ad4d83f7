/* Runs the phases that its arguments name: `first:S`, `second:S`, `sleep:S`, `exit:N` and others.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "work.h"

NOINLINE static void first(double seconds)
{
    spin(seconds);
    sink = 1;
}

NOINLINE static void second(double seconds)
{
    spin(seconds);
    sink = 2;
}

NOINLINE static void *in_thread(void *seconds)
{
    spin(*(double *)seconds);
    return NULL;
}

NOINLINE static int in_c11_thread(void *seconds)
{
    spin(*(double *)seconds);
    return 3;
}

NOINLINE static void in_child(double seconds)
{
    spin(seconds);
    _exit(0);
}

NOINLINE static void in_kernel(double seconds)
{
    static char block[1 << 20];
    const int fd = open("/dev/urandom", O_RDONLY);
    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        sink = (uint64_t)read(fd, block, sizeof block);
    close(fd);
}

NOINLINE static void touch_pages(size_t count)
{
    volatile char *pages =
        mmap(NULL, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * 4096, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * 4096] = 1;
}

static void start_others(const char *name, double amount)
{
    pthread_t thread;
    thrd_t c11_thread;
    if (strcmp(name, "thread") == 0 && pthread_create(&thread, NULL, in_thread, &amount) == 0)
        pthread_join(thread, NULL);
    if (strcmp(name, "c11") == 0 && thrd_create(&c11_thread, in_c11_thread, &amount) == 0)
        thrd_join(c11_thread, NULL);
    if (strcmp(name, "child") == 0) {
        if (fork() == 0)
            in_child(amount);
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *name = strsep(&argv[i], ":");
        const double amount = argv[i] ? strtod(argv[i], NULL) : 0;
        if (strcmp(name, "first") == 0)
            first(amount);
        if (strcmp(name, "second") == 0)
            second(amount);
        if (strcmp(name, "kernel") == 0)
            in_kernel(amount);
        if (strcmp(name, "pages") == 0)
            touch_pages((size_t)amount);
        if (strcmp(name, "pid") == 0 && printf("%d\n", getpid()) > 0)
            fflush(stdout);
        if (strcmp(name, "sleep") == 0 && usleep((useconds_t)(amount * 1e6)) != 0)
            return 99;
        if (strcmp(name, "exit") == 0)
            return (int)amount;
        start_others(name, amount);
    }
    return 0;
}
