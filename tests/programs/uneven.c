/*
 * Splits its time in ways that mislead a sampler, and prints what the thread's CPU clock says:
 * `cycle` repeats every millisecond, `threads` are shorter than two samples, `calls` interleaves
 * computing with brief system calls, and `handler` computes with all signals blocked by sa_mask.
 * A second argument multiplies the work.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static double in_early, in_late;
static long scale;

static inline __attribute__((always_inline)) void compute_until(double end)
{
    for (uint64_t x = sink; cpu_seconds() < end; sink = x)
        for (int i = 0; i < 8000; i++)
            STEP(x);
}

NOINLINE static void early(double end)
{
    const double start = cpu_seconds();
    compute_until(end);
    in_early += cpu_seconds() - start;
}

NOINLINE static void late(double end, int fd)
{
    static char block[65536];
    const double start = cpu_seconds();
    if (fd < 0)
        compute_until(end);
    else
        sink = (uint64_t)read(fd, block, sizeof block);
    in_late += cpu_seconds() - start;
}

static void *brief(void *unused)
{
    early(cpu_seconds() + 0.0008);
    late(cpu_seconds() + 0.0008, -1);
    return unused;
}

static void handler(int number)
{
    late(cpu_seconds() + 0.3 * (double)scale, -number);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    scale = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    const double start = cpu_seconds();
    for (int i = 0; strcmp(mode, "cycle") == 0 && i < 1000 * scale; i++) {
        early(start + 0.001 * i + 0.00025);
        late(start + 0.001 * i + 0.001, -1);
    }
    pthread_t thread;
    for (long i = 0; strcmp(mode, "threads") == 0 && i < 500 * scale; i++)
        if (pthread_create(&thread, NULL, brief, NULL) == 0)
            pthread_join(thread, NULL);
    const int fd = open("/dev/urandom", O_RDONLY);
    while (strcmp(mode, "calls") == 0 && cpu_seconds() < start + 2 * (double)scale) {
        early(cpu_seconds() + 0.0002);
        late(0, fd);
    }
    if (strcmp(mode, "handler") == 0) {
        struct sigaction action = { .sa_handler = handler };
        sigfillset(&action.sa_mask);
        sigaction(SIGUSR1, &action, NULL);
        early(start + 0.1 * (double)scale);
        raise(SIGUSR1);
    }
    printf("early %f\nlate %f\n", in_early, in_late);
    return 0;
}
