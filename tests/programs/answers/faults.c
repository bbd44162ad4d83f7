/* Has the fault that its argument names, or none. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { SIZE = 2048 };

static const char *fault;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread float numbers[SIZE];
static void *volatile kept;

static int has(const char *name)
{
    return strcmp(fault, name) == 0;
}

static double used(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

APART static void scale(float *restrict values)
{
    for (int round = 0; round < 200; round++)
        for (int i = 0; i < SIZE; i++) /* vector */
            values[i] = values[i] * 0.5F + 1;
}

APART static void carry(float *values)
{
    for (int round = 0; round < 20; round++)
        for (int i = 1; i < SIZE; i++) /* scalar */
            values[i] = values[i - 1] * 0.5F + 1;
}

#define WORK(name)                                                                                 \
    APART static void name(double seconds)                                                         \
    {                                                                                              \
        for (const double end = used() + seconds; used() < end;)                                   \
            (has("scalar") ? carry : scale)(numbers);                                              \
        kept = #name;                                                                              \
    }
WORK(set_up)
WORK(solve)

APART static void update(void)
{
    pthread_mutex_lock(&table_lock); /* lock */
    solve(0.03);
    pthread_mutex_unlock(&table_lock);
}

static void *work(void *is_first)
{
    for (int i = 0; i < (has("grows") ? 40 : 10); i++) {
        if (has("lock"))
            update();
        else
            solve(has("uneven") && is_first ? 0.01 : 0.03);
        if (has("grows"))
            kept = memset(malloc(2 << 20), 1, 2 << 20); /* grows */
    }
    return NULL;
}

APART static void copy(size_t size, int count)
{
    static char bytes[1 << 16];
    const int fd = open("/dev/zero", O_RDONLY);
    while (count-- && read(fd, bytes, size) > 0) /* read */
        continue;
}

static void *briefly(void *unused)
{
    solve(0.04);
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t other;
    cpu_set_t one;
    fault = arguments[count - 1];
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (has("crowded"))
        sched_setaffinity(0, sizeof one, &one);
    if (has("serial"))
        set_up(0.4);
    if (has("sleeps"))
        usleep(600000);
    has("tiny") ? copy(8, 3000000) : copy(1 << 16, 100);
    for (int wave = 0; has("waves") && wave < 8; wave++) {
        pthread_create(&other, NULL, briefly, NULL);
        briefly(NULL);
        pthread_join(other, NULL);
    }
    pthread_create(&other, NULL, work, NULL);
    work(&other);
    return pthread_join(other, NULL);
}
