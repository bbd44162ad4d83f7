/* Touches 200 MB for a while, computes, writes, binds a thread, and says what the kernel counted.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../work.h"

enum { SIZE = 200 * 1000 * 1000 };

static void *bind_self(void *cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(*(int *)cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
    return NULL;
}

static void *bind_and_stay(void *cpu)
{
    bind_self(cpu);
    pause();
    return NULL;
}

int main(void)
{
    int cpu = sched_getcpu();
    pthread_t brief, lasting;
    pthread_create(&brief, NULL, bind_self, &cpu);
    pthread_join(brief, NULL);
    pthread_create(&lasting, NULL, bind_and_stay, &cpu);
    char *volatile block = malloc(SIZE);
    memset(block, 1, SIZE);
    sink += write(open("/dev/null", O_WRONLY), block, SIZE);
    spin(0.2);
    free(block);
    usleep(200000);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %ld %ld %f\n", cpu, usage.ru_maxrss * 1024, usage.ru_minflt + usage.ru_majflt,
           cpu_seconds());
    return 0;
}
