/* Computes a little, and then hangs or goes on as its argument says. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
static volatile double sink;

#define WORK(name)                                                                                 \
    APART static void name(clock_t ticks)                                                          \
    {                                                                                              \
        for (const clock_t end = clock() + ticks; clock() < end;)                                  \
            for (int i = 0; i < 50000; i++)                                                        \
                sink = sink + (double)sizeof #name;                                                \
    }
WORK(warm_up)
WORK(early)
WORK(a_later_one)

APART static void *from_left(void *unused)
{
    pthread_mutex_lock(&left);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&right); /* left */
    return unused;
}

APART static void *from_right(void *unused)
{
    pthread_mutex_lock(&right);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&left); /* right */
    return unused;
}

APART static int read_input(size_t size)
{
    char line[size];
    int ends[2];
    return pipe(ends) || read(ends[0], line, size) > 0; /* read */
}

APART static void phases(void)
{
    while (access("go on", F_OK) != 0)
        early(20000);
    while (access("stop", F_OK) != 0) /* later */
        a_later_one(20000);
    sink = 0;
}

int main(int count, char **arguments)
{
    pthread_t threads[2];
    const char *way = arguments[count - 1];
    if (strcmp(way, "at once") != 0)
        warm_up(50000);
    if (strcmp(way, "mutexes") == 0) {
        pthread_barrier_init(&both, NULL, 2);
        pthread_create(&threads[0], NULL, from_left, NULL);
        pthread_create(&threads[1], NULL, from_right, NULL);
        pthread_join(threads[0], NULL); /* join */
    } else if (strcmp(way, "polls") == 0) {
        while (usleep(100000) == 0) /* polls */
            early(2000);
    } else if (strcmp(way, "phases") == 0) {
        phases();
    } else {
        read_input(strlen(way) * 100);
    }
    return puts("ended") < 0;
}
