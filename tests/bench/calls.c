/* Prints the nanoseconds that one of many calls takes: of malloc and free, or of a lock and unlock.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS = 3000000, KEPT = 4096, DEPTH = 10, PATHS = 8 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void *allocate_below(size_t depth, size_t size)
{
    void *block = depth ? allocate_below(depth - 1, size) : malloc(size);
    __asm__ volatile("");
    return block;
}

static void allocate(void)
{
    static void *volatile blocks[KEPT];
    for (size_t i = 0; i < CALLS; i++) {
        free(blocks[i * 7 % KEPT]);
        blocks[i * 7 % KEPT] = allocate_below(i % PATHS, 16 + i % 500);
    }
}

static void lock(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (size_t i = 0; i < CALLS; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void descend(int depth, void (*work)(void))
{
    depth ? descend(depth - 1, work) : work();
    __asm__ volatile("");
}

static void *nothing(void *unused)
{
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread; /* without one, libc's locks take a shorter way */
    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
    const double begin = now();
    descend(DEPTH, count > 1 && strcmp(arguments[1], "lock") == 0 ? lock : allocate);
    fprintf(stdout, "took %f\n", (now() - begin) / CALLS);
    return 0;
}
