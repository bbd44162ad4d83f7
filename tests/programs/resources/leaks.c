/* Allocates in every way, leaks some of it, and has a high-water mark whose parts are known. */
#define _GNU_SOURCE
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tview/measure.h>
#include <unistd.h>

#include "../work.h"

#define MB ((size_t)1 << 20)

static void *volatile kept;

static NOINLINE void leak(void)
{
    void *aligned = NULL;
    for (int i = 0; i < 10; i++)
        kept = malloc(100); /* malloc */
    kept = calloc(7, 11);   /* calloc */
    kept = malloc(5);
    kept = realloc(kept, 5000); /* realloc */
    if (realloc(kept, SIZE_MAX / 2))
        abort();
    kept = reallocarray(NULL, 3, 9);            /* reallocarray */
    kept = memalign(64, 130);                   /* memalign */
    kept = aligned_alloc(256, 512);             /* aligned_alloc */
    sink += posix_memalign(&aligned, 128, 140); /* posix_memalign */
    kept = aligned;
    kept = valloc(150);           /* valloc */
    kept = strdup("eleven long"); /* strdup */
    kept = malloc(0);             /* nothing */
}

static NOINLINE void climb(void)
{
    void *volatile early = malloc(6 * MB);
    free(early);
    void *volatile base = malloc(4 * MB); /* base */
    void *volatile top[3];
    for (int i = 0; i < 3; i++)
        top[i] = malloc(2 * MB); /* top */
    usleep(20000);
    for (int i = 0; i < 3; i++)
        free(top[i]);
    void *volatile late = malloc(5 * MB);
    free(late);
    free(base);
}

static void *free_all(void *blocks)
{
    for (int i = 0; i < 999; i++)
        free(((void **)blocks)[i]);
    return NULL;
}

static NOINLINE void hand_over(void)
{
    static void *blocks[1000];
    pthread_t thread;
    for (int i = 0; i < 1000; i++)
        blocks[i] = malloc(24); /* handed over */
    pthread_create(&thread, NULL, free_all, blocks);
    pthread_join(thread, NULL);
}

static NOINLINE void map(void)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *holed = mmap(NULL, 10 * MB, PROT_READ | PROT_WRITE, flags, -1, 0); /* holed */
    munmap(holed + MB, 3 * MB);
    void *moved = mmap(NULL, MB, PROT_READ | PROT_WRITE, flags, -1, 0);
    kept = mremap(moved, MB, 2 * MB, MREMAP_MAYMOVE); /* moved */
    kept = mmap(NULL, 1000 * MB, PROT_NONE, flags, -1, 0);
    munmap(mmap(NULL, 1, PROT_READ, flags, -1, 0), 1);
}

static NOINLINE void churn(void)
{
    for (int i = 0; i < 2000000; i++) {
        kept = malloc(200); /* small */
        if (i % 4)
            free(kept);
    }
    kept = malloc(MB); /* large */
}

int main(int count, char **arguments)
{
    const char *life = count > 1 ? arguments[1] : "";
    setlocale(LC_ALL, "");
    printf("%s\n", life);
    if (strcmp(life, "map") == 0) {
        map();
    } else if (strcmp(life, "churn") == 0) {
        churn();
    } else if (strcmp(life, "pause") == 0) {
        void *volatile before = malloc(MB);
        measure_pause();
        free(before);
        leak();
        measure_resume();
        kept = malloc(42); /* resumed */
    } else {
        climb();
        leak();
        hand_over();
    }
    fflush(stdout);
    if (strcmp(life, "fork") == 0 && !fork()) {
        free(kept);
        kept = malloc(77); /* child */
        exit(0);
    }
    wait(NULL);
    if (strcmp(life, "kill") == 0)
        raise(SIGKILL);
    return 0;
}
