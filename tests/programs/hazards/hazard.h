/* What the programs that check themselves have in common. Include it before any system header. */
#ifndef HAZARD_H
#define HAZARD_H

#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../work.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

_Noreturn static inline void fail(int line, const char *condition)
{
    dprintf(STDERR_FILENO, "line %d: %s is false (errno %d)\n", line, condition, errno);
    _exit(1);
}

__attribute__((noinline, unused)) static void compute(double seconds)
{
    spin(seconds);
}

/* Computes for a few microseconds without entering the kernel. */
static inline __attribute__((always_inline)) void steps(int count)
{
    uint64_t x = sink;
    while (count-- > 0)
        STEP(x);
    sink = x;
}

static inline bool is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

static inline pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static inline void *finish(pthread_t thread)
{
    void *result;
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

/* Waits for a child, which must exit, and returns its exit status. */
static inline int exit_status(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static inline void handle(int number, void (*handler)(int), int flags)
{
    const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

/* Memory for a stack, with a page below it that faults. */
static inline char *guarded_stack(size_t size)
{
    const size_t page = getpagesize();
    char *base = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(base != MAP_FAILED && mprotect(base + page, size, PROT_READ | PROT_WRITE) == 0);
    return base + page;
}

#endif
