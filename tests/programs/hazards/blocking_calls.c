/*
 * Alternates computing with sleep, poll, select, epoll, semaphore and socket waits; a profiler
 * must not make any of them fail with EINTR.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) static uint64_t churn(uint64_t x, long steps)
{
    while (steps-- > 0)
        x = (x ^ (x >> 29)) * 6364136223846793005u + 1;
    return x;
}

static void *compute(void *value)
{
    *(uint64_t *)value = churn(1, 200000000);
    return NULL;
}

static int interrupted(long outcome)
{
    return outcome < 0 && errno == EINTR;
}

int main(void)
{
    int pair[2], events = epoll_create1(0), counts[6] = { 0 };
    const char *names[] = { "nanosleep", "poll", "select", "epoll_wait", "sem_timedwait", "read" };
    uint64_t result, local = 2;
    pthread_t thread;
    sem_t never;
    if (events < 0 || sem_init(&never, 0, 0) || socketpair(AF_UNIX, SOCK_STREAM, 0, pair))
        return 1;
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 5000 },
               sizeof(struct timeval));
    pthread_create(&thread, NULL, compute, &result);
    for (int round = 0; round < 15; round++) {
        struct timespec deadline;
        local = churn(local, 3000000);
        counts[0] += interrupted(nanosleep(&(struct timespec){ 0, 5000000 }, NULL));
        counts[1] += interrupted(poll(NULL, 0, 5));
        counts[2] += interrupted(select(0, NULL, NULL, NULL, &(struct timeval){ 0, 5000 }));
        counts[3] += interrupted(epoll_wait(events, &(struct epoll_event){ 0 }, 1, 5));
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += (deadline.tv_nsec + 5000000) / 1000000000;
        deadline.tv_nsec = (deadline.tv_nsec + 5000000) % 1000000000;
        counts[4] += interrupted(sem_timedwait(&never, &deadline));
        counts[5] += interrupted(read(pair[0], &(char){ 0 }, 1));
    }
    pthread_join(thread, NULL);
    for (int i = 0; i < 6; i++)
        printf("%s: %d interrupted\n", names[i], counts[i]);
    printf("result %016" PRIx64 "\n", result ^ local);
    return 0;
}
