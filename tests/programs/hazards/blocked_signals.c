/*
 * Workers block all signals and one thread collects them with sigwait; a profiler must sample the
 * workers and leak no signal to the collector.
 */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static sigset_t everything;

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

static void *work(void *value)
{
    *(uint64_t *)value = churn(*(uint64_t *)value, 130000000);
    return NULL;
}

static void *collect_signals(void *strays)
{
    int number;
    while (sigwait(&everything, &number) == 0 && number != SIGUSR1)
        ++*(int *)strays;
    return NULL;
}

int main(void)
{
    pthread_t collector, workers[2];
    uint64_t values[2] = { 1, 2 };
    int strays = 0;

    sigfillset(&everything);
    pthread_sigmask(SIG_BLOCK, &everything, NULL);
    pthread_create(&collector, NULL, collect_signals, &strays);
    for (int i = 0; i < 2; i++)
        pthread_create(&workers[i], NULL, work, &values[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
    pthread_kill(collector, SIGUSR1);
    pthread_join(collector, NULL);
    printf("result %016" PRIx64 ", stray signals %d\n", values[0] ^ values[1], strays);
    return 0;
}
