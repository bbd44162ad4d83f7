/* Threads wait for known times, and say how long. With an argument, two of them deadlock. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../work.h"

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER,
                       quiet_lock = PTHREAD_MUTEX_INITIALIZER, *heap_lock;
static struct {
    long count;
    pthread_rwlock_t lock;
} table = { 0, PTHREAD_RWLOCK_INITIALIZER };
static pthread_spinlock_t spin_lock;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t together;
static _Atomic int turn;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define TIMED(name, call)                                                                          \
    do {                                                                                           \
        const double begin = now();                                                                \
        call;                                                                                      \
        printf("%s %.9f\n", name, now() - begin);                                                  \
    } while (0)

static void await_turn(int wanted)
{
    while (turn != wanted)
        usleep(100);
}

static NOINLINE void hold(pthread_mutex_t *lock, int next_turn, unsigned milliseconds)
{
    pthread_mutex_lock(lock);
    turn = next_turn;
    usleep(milliseconds * 1000);
    pthread_mutex_unlock(lock); /* unlock */
    await_turn(0);
}

static NOINLINE void rebuild(void)
{
    hold(&queue_lock, 1, 180);
    sink++;
}

static NOINLINE void append(void)
{
    hold(&queue_lock, 2, 40);
    sink++;
}

static NOINLINE void take(pthread_mutex_t *lock, int own_turn, const char *name)
{
    await_turn(own_turn);
    TIMED(name, pthread_mutex_lock(lock)); /* lock */
    pthread_mutex_unlock(lock);
    turn = 0;
}

static void *wait_for_all(void *unused)
{
    take(&queue_lock, 1, "rebuild");
    take(&queue_lock, 2, "append");
    take(heap_lock, 3, "heap");
    await_turn(4);
    TIMED("rwlock", pthread_rwlock_rdlock(&table.lock));
    pthread_rwlock_unlock(&table.lock);
    await_turn(5);
    TIMED("spin lock", pthread_spin_lock(&spin_lock));
    pthread_mutex_lock(&queue_lock);
    turn = 6;
    TIMED("condition", pthread_cond_wait(&ready, &queue_lock));
    pthread_mutex_unlock(&queue_lock);
    TIMED("barrier", pthread_barrier_wait(&together));
    usleep(50000);
    return unused;
}

static void *cross(void *unused)
{
    pthread_mutex_lock(&quiet_lock);
    turn = 1;
    pthread_mutex_lock(&queue_lock); /* crossed */
    return unused;
}

int main(int count, char **arguments)
{
    (void)arguments;
    pthread_t thread;
    if (count > 1) {
        pthread_mutex_lock(&queue_lock);
        pthread_create(&thread, NULL, cross, NULL);
        await_turn(1);
        ualarm(200000, 0);
        return pthread_mutex_lock(&quiet_lock);
    }
    heap_lock = calloc(1, sizeof *heap_lock);
    pthread_spin_init(&spin_lock, 0);
    pthread_barrier_init(&together, NULL, 2);
    for (int i = 0; i < 12345; i++) {
        pthread_mutex_lock(&quiet_lock); /* quiet */
        pthread_mutex_unlock(&quiet_lock);
    }
    pthread_create(&thread, NULL, wait_for_all, NULL); /* create */
    rebuild();
    append();
    hold(heap_lock, 3, 150);
    pthread_rwlock_wrlock(&table.lock);
    pthread_spin_lock(&spin_lock);
    turn = 4;
    usleep(90000);
    pthread_rwlock_unlock(&table.lock);
    turn = 5;
    usleep(30000);
    pthread_spin_unlock(&spin_lock);
    await_turn(6);
    usleep(200000);
    pthread_cond_signal(&ready);
    usleep(120000);
    pthread_barrier_wait(&together);
    TIMED("join", pthread_join(thread, NULL));
    return 0;
}
