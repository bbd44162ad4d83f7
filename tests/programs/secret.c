/* Spreads its variable SECRET over its stacks, its heap and a file, and then works and waits. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "work.h"

static char spread[64 * 1024];

/* Whatever is called next finds it in its unset variables. */
NOINLINE static void soil_stack(void)
{
    char area[sizeof spread];
    memcpy(area, spread, sizeof area);
    __asm__ volatile("" : : "r"(area) : "memory");
}

static void *work(void *unused)
{
    char held[4096];
    memcpy(held, spread, sizeof held);
    for (size_t size = 16; size <= sizeof spread; size *= 2) {
        soil_stack();
        void *volatile block = memcpy(malloc(size), spread, size);
        free(block);
    }
    FILE *file = fopen("/dev/null", "w");
    soil_stack();
    fwrite(spread, 1, sizeof spread, file);
    fclose(file);
#pragma omp parallel num_threads(2)
    spin(0.01);
    soil_stack();
    __asm__ volatile("" : : "r"(held) : "memory");
    return unused;
}

static void *wait_for_good(void *unused)
{
    work(NULL);
    pause();
    return unused;
}

int main(void)
{
    const char *secret = getenv("SECRET");
    if (!secret)
        return 1;
    for (size_t i = 0; i < sizeof spread; i++)
        spread[i] = secret[i % strlen(secret)];
    pthread_t thread;
    soil_stack();
    if (!fork()) {
        work(NULL);
        execle("/bin/true", "true", (char *)NULL,
               (char *[]){ (char *)secret - strlen("SECRET="), NULL });
    }
    wait(NULL);
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    soil_stack();
    MPI_Bcast(spread, sizeof spread, MPI_CHAR, 0, MPI_COMM_WORLD);
#endif
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, wait_for_good, NULL);
    puts("waiting");
    fflush(stdout);
    pause();
}
