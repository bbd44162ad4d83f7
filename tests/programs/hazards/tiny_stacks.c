/*
 * Threads compute on minimum-size stacks that are already half full; a profiler must not spend
 * their stack on its handler or thread-local data.
 */
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, SCRATCH_WORDS = 768 };

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

static void *work(void *value)
{
    volatile uint64_t scratch[SCRATCH_WORDS];
    scratch[0] = *(uint64_t *)value;
    for (int i = 1; i < SCRATCH_WORDS; i++)
        scratch[i] = churn(scratch[i - 1], 85000);
    *(uint64_t *)value = scratch[SCRATCH_WORDS - 1];
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    uint64_t values[THREADS] = { 1, 2, 3, 4 };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &attributes, work, &values[i]) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("thread %d: %016" PRIx64 "\n", i, values[i]);
    }
    return 0;
}
