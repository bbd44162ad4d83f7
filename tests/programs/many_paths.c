/*
 * Usage: many_paths THREADS SECONDS. Each thread works for its share of that CPU time, below call
 * paths of five functions out of eight. The first of them is a0 to a7 by the thread's number.
 */
#include <pthread.h>
#include <stdlib.h>

#include "work.h"

enum { DEPTH = 5, MOST_THREADS = 1024 };

typedef void step(unsigned path, int depth);
static step *const steps[8];
static double share;
static pthread_barrier_t all_started;

/* clang-format off */
#define CALLER(n)                                                                                  \
    NOINLINE static void a##n(unsigned path, int depth)                                            \
    {                                                                                              \
        if (depth)                                                                                 \
            steps[path % 8](path / 8, depth - 1);                                                  \
        for (int i = 0; i < (depth ? 1 : 10000); i++)                                              \
            sink = sink * 3 + (n);                                                                 \
    }
CALLER(0) CALLER(1) CALLER(2) CALLER(3) CALLER(4) CALLER(5) CALLER(6) CALLER(7)
static step *const steps[8] = { a0, a1, a2, a3, a4, a5, a6, a7 };
/* clang-format on */

static void *work(void *argument)
{
    const unsigned number = (unsigned)(uintptr_t)argument;
    pthread_barrier_wait(&all_started);
    for (unsigned path = number * 523; cpu_seconds() < share; path += 37)
        steps[number % 8](path, DEPTH - 1);
    return NULL;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MOST_THREADS];
    const long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return EXIT_FAILURE;
    share = strtod(argv[2], NULL) / (double)count;
    pthread_barrier_init(&all_started, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)(i + 1)) != 0)
            return EXIT_FAILURE;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
