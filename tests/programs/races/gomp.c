/*
 * Stands in for libgomp, whose futexes ThreadSanitizer cannot see. It has one team, without
 * nesting, and orders its threads no more than OpenMP promises.
 */
#include <pthread.h>
#include <stdint.h>

enum { TEAM = 3 };

void GOMP_parallel(void (*function)(void *), void *argument, unsigned size, unsigned flags);
void GOMP_barrier(void);
void GOMP_critical_start(void);
void GOMP_critical_end(void);
int omp_get_thread_num(void);
int omp_get_num_threads(void);

static pthread_barrier_t barrier;
static pthread_mutex_t critical = PTHREAD_MUTEX_INITIALIZER;
static void (*body)(void *);
static void *data;
static __thread int number;

static void *serve(void *given)
{
    number = (int)(intptr_t)given;
    for (;;) {
        pthread_barrier_wait(&barrier);
        body(data);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

void GOMP_parallel(void (*function)(void *), void *argument, unsigned size, unsigned flags)
{
    (void)size, (void)flags;
    pthread_t thread;
    if (!body)
        pthread_barrier_init(&barrier, NULL, TEAM);
    for (intptr_t i = 1; !body && i < TEAM; i++)
        pthread_create(&thread, NULL, serve, (void *)i);
    body = function;
    data = argument;
    pthread_barrier_wait(&barrier);
    function(argument);
    pthread_barrier_wait(&barrier);
}

void GOMP_barrier(void)
{
    pthread_barrier_wait(&barrier);
}

void GOMP_critical_start(void)
{
    pthread_mutex_lock(&critical);
}

void GOMP_critical_end(void)
{
    pthread_mutex_unlock(&critical);
}

int omp_get_thread_num(void)
{
    return number;
}

int omp_get_num_threads(void)
{
    return TEAM;
}
