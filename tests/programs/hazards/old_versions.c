/*
 * Binds to the first x86-64 versions of libc's functions, as an old binary does. Their condition
 * variables have another layout, and their posix_spawn runs a script that has no #! line.
 */
#include "hazard.h"

#include <fcntl.h>
#include <spawn.h>

#define OLD(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5")
OLD(pthread_cond_init);
OLD(pthread_cond_wait);
OLD(pthread_cond_timedwait);
OLD(pthread_cond_signal);
OLD(pthread_cond_destroy);
OLD(pthread_create);
OLD(pthread_join);
OLD(pthread_sigmask);
OLD(clock_nanosleep);
OLD(posix_spawn);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static long turn;

static void *take_turns(void *parity)
{
    pthread_mutex_lock(&lock);
    for (int round = 0; round < 20; round++) {
        while (turn % 2 != (long)parity)
            REQUIRE(pthread_cond_wait(&changed, &lock) == 0);
        compute(0.005);
        turn++;
        pthread_cond_signal(&changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(void)
{
    sigset_t mask;
    pid_t child;
    REQUIRE(pthread_cond_init(&changed, NULL) == 0);
    const pthread_t other = start(take_turns, (void *)1);
    take_turns(NULL);
    finish(other);
    pthread_mutex_lock(&lock);
    REQUIRE(pthread_cond_timedwait(&changed, &lock, &(struct timespec){ 1, 0 }) == ETIMEDOUT);
    REQUIRE(pthread_cond_destroy(&changed) == 0 && pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    REQUIRE(clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){ 0, 100000 }, NULL) == 0);

    const int script = open("script", O_WRONLY | O_CREAT, 0700);
    REQUIRE(write(script, "exit 7\n", 7) == 7 && close(script) == 0);
    REQUIRE(posix_spawn(&child, "./script", NULL, NULL, (char *[]){ "script", NULL }, environ) ==
            0);
    printf("turns %ld, script %d\n", turn, exit_status(child));
    return 0;
}
