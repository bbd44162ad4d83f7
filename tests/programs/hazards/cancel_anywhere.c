/*
 * Cancels threads at any instruction, inside blocking calls and before they have begun; every
 * clean-up handler must run, and a profiler must be left in no half-way state.
 */
#include "hazard.h"

#include <poll.h>
#include <semaphore.h>

static sem_t ready, never;
static int channel[2], cleanups;

static void clean_up(void *unused)
{
    (void)unused;
    cleanups++;
}

static void be_cancelled(long way)
{
    char byte;
    if (way == 0) {
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
        for (;;)
            steps(1000);
    }
    if (way == 1)
        sink = read(channel[0], &byte, 1);
    if (way == 2)
        poll(NULL, 0, -1);
    if (way == 3)
        sem_wait(&never);
    sleep(1000);
}

static void *victim(void *way)
{
    pthread_cleanup_push(clean_up, NULL);
    compute(0.001);
    sem_post(&ready);
    be_cancelled((long)way);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    REQUIRE(pipe(channel) == 0 && sem_init(&ready, 0, 0) == 0 && sem_init(&never, 0, 0) == 0);
    for (long round = 0; round < 80; round++) {
        const pthread_t thread = start(victim, (void *)(round % 5));
        const bool at_once = round % 4 == 0;
        if (!at_once) {
            REQUIRE(sem_wait(&ready) == 0);
            compute(0.001);
        }
        pthread_cancel(thread);
        REQUIRE(finish(thread) == PTHREAD_CANCELED);
        REQUIRE(!at_once || sem_wait(&ready) == 0);
    }
    printf("cleanups %d\n", cleanups);
    return 0;
}
