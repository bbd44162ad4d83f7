/* Cancels threads whose samples are mostly at new addresses, and so slow; then forks. */
#include "hazards/hazard.h"

#define FOUR(code) code code code code

static void *wander(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) {
        FOUR(FOUR(FOUR(FOUR(FOUR(sink++;)))))
    }
    return unused;
}

int main(void)
{
    for (int round = 0; round < 300; round++) {
        const pthread_t thread = start(wander, NULL);
        usleep(1000);
        pthread_cancel(thread);
        REQUIRE(finish(thread) == PTHREAD_CANCELED);
    }
    const pid_t child = fork();
    if (!child)
        _exit(0);
    return exit_status(child);
}
