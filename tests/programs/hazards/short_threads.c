/*
 * Runs 5,000 threads, each shorter than a sampling period, under a low descriptor limit; a
 * profiler must free per-thread resources and still see their time.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

enum { BATCHES = 1250, WIDTH = 4 };

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

static void *work(void *value)
{
    *(uint64_t *)value = churn(*(uint64_t *)value, 50000);
    return NULL;
}

int main(void)
{
    uint64_t values[WIDTH] = { 1, 2, 3, 4 };
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 64;
    setrlimit(RLIMIT_NOFILE, &limit);

    for (int batch = 0; batch < BATCHES; batch++) {
        pthread_t threads[WIDTH];
        for (int i = 0; i < WIDTH; i++)
            if (pthread_create(&threads[i], NULL, work, &values[i]) != 0)
                return 1;
        for (int i = 0; i < WIDTH; i++)
            pthread_join(threads[i], NULL);
    }
    FILE *file = fopen("/dev/null", "r");
    printf("result %016" PRIx64 "\n", values[0] ^ values[1] ^ values[2] ^ values[3]);
    printf("can still open a file: %s\n", file ? "yes" : "no");
    return 0;
}
