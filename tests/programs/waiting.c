/* Waits in several ways beside a thread that only ever waits, and prints how long each took. */
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

NOINLINE static void *only_waits(void *unused)
{
    sink = (uint64_t)poll(NULL, 0, -1);
    return unused;
}

NOINLINE static void computes(void)
{
    spin(0.2);
}

NOINLINE static void naps(void)
{
    for (int i = 0; i < 200; i++)
        nanosleep(&(struct timespec){ 0, 500000 }, NULL);
}

NOINLINE static void reads_a_pipe(void)
{
    char line[16];
    FILE *child = popen("sleep 0.15; echo done", "r");
    sink = fgets(line, sizeof line, child) != NULL;
    sink = (uint64_t)pclose(child);
}

NOINLINE static void awaits_a_condition(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + 120000000) / 1000000000;
    deadline.tv_nsec = (deadline.tv_nsec + 120000000) % 1000000000;
    pthread_mutex_lock(&lock);
    while (pthread_cond_timedwait(&never, &lock, &deadline) == 0) {
    }
    pthread_mutex_unlock(&lock);
}

NOINLINE static void awaits_a_futex(void)
{
    int word = 0;
    sink = (uint64_t)syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){ 0, 80000000 });
}

/* As an OpenMP runtime does: no wrapper can see this one. */
NOINLINE static void sleeps_unseen(void)
{
    spin(0.01);
    const struct timespec time = { 0, 100000000 };
    long number = SYS_nanosleep;
    __asm__ volatile("syscall" : "+a"(number) : "D"(&time), "S"(0) : "rcx", "r11", "memory");
    spin(0.01);
}

NOINLINE static void calls_the_unseen(void)
{
    sleeps_unseen();
    sink++;
}

#define TIMED(function)                                                                            \
    start = wall_seconds();                                                                        \
    function();                                                                                    \
    printf(#function " %f\n", wall_seconds() - start)

int main(void)
{
    pthread_t helper;
    double start;
    pthread_create(&helper, NULL, only_waits, NULL);
    TIMED(computes);
    TIMED(naps);
    TIMED(reads_a_pipe);
    TIMED(awaits_a_condition);
    TIMED(awaits_a_futex);
    TIMED(calls_the_unseen);
    return 0;
}
