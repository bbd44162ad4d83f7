/*
 * Two threads load, call and unload libraries while a third computes; a profiler must not deadlock
 * on the loader or read unloaded code.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

static void *load_repeatedly(void *calls)
{
    for (int round = 0; round < 1200; round++) {
        void *math = dlopen("libm.so.6", RTLD_NOW);
        void *resolver = dlopen("libresolv.so.2", RTLD_LAZY);
        if (!math || !resolver)
            break;
        double (*cube_root)(double) = (double (*)(double))dlsym(math, "cbrt");
        for (int i = 0; cube_root && i < 2000; i++)
            *(long *)calls += cube_root(8.0 + i) > 1.0;
        dlclose(math);
        dlclose(resolver);
    }
    return NULL;
}

int main(void)
{
    pthread_t loaders[2];
    long calls[2] = { 0, 0 };
    for (int i = 0; i < 2; i++)
        pthread_create(&loaders[i], NULL, load_repeatedly, &calls[i]);
    uint64_t result = churn(1, 150000000);
    for (int i = 0; i < 2; i++)
        pthread_join(loaders[i], NULL);
    printf("calls %ld, result %016" PRIx64 "\n", calls[0] + calls[1], result);
    return 0;
}
