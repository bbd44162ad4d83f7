/* Regions in unusual lives of a process. The argument chooses one. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tview/measure.h>
#include <unistd.h>

#include "truth.h"

NOINLINE void *repeat(void *times);
void *repeat(void *times)
{
    for (int i = 0; i < *(int *)times; i++) {
#pragma omp parallel num_threads(2) /* repeated */
        sink = 1;
    }
    return NULL;
}

static void end_inside(int is_killed)
{
#pragma omp parallel num_threads(2) /* ended */
    if (rest(100) > 0 && omp_get_thread_num() == 1)
        is_killed ? (void)raise(SIGKILL) : exit(3);
}

/* libgomp hangs in a child whose parent has had a team. */
static void fork_first(void)
{
    if (!fork()) {
        repeat(&(int){ 5 });
        exit(0);
    }
    wait(NULL);
    repeat(&(int){ 7 });
    if (!fork())
        _exit(0);
    wait(NULL);
}

static void start_threads(void)
{
    for (int round = 0; round < 20; round++) {
        pthread_t threads[3];
        int times = 10;
        for (int i = 0; i < 3; i++)
            pthread_create(&threads[i], NULL, repeat, &times);
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
    }
}

static NOINLINE void halve(int depth)
{
    if (!depth)
        return;
#pragma omp parallel sections num_threads(2) /* recursive */
    {
#pragma omp section
        halve(depth - 1);
#pragma omp section
        {
            halve(depth - 1);
            sink++;
        }
    }
}

/* One thread fails to take a lock, works, and lets go of another that it holds twice. */
static void try_locks(void)
{
    omp_lock_t taken;
    omp_nest_lock_t nested;
    omp_init_lock(&taken);
    omp_init_nest_lock(&nested);
    omp_set_lock(&taken);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        omp_set_nest_lock(&nested);
        omp_set_nest_lock(&nested);
        rest(omp_test_lock(&taken) ? 0 : 100);
        omp_unset_nest_lock(&nested);
        omp_unset_nest_lock(&nested);
    }
}

/* The worker works, and then waits until the process is killed. */
static void never_get(int is_critical)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
    omp_set_lock(&lock);
#pragma omp parallel num_threads(2) /* stuck */
    {
        const int is_worker = omp_get_thread_num();
        rest(is_worker ? 100 : 0);
        if (is_worker && !is_critical)
            omp_set_lock(&lock);
#pragma omp critical
        if (rest(400) > 0)
            raise(SIGKILL);
    }
}

static void pause_inside(void)
{
#pragma omp parallel num_threads(2) /* interrupted */
#pragma omp masked
    {
        rest(200);
        measure_pause();
        rest(100);
        measure_resume();
        rest(10);
        raise(SIGKILL);
    }
}

static void on_child(int number)
{
    _exit(number);
}

int main(int count, char **arguments)
{
    const char *life = count > 1 ? arguments[1] : "";
    if (strcmp(life, "fork") == 0) {
        fork_first();
    } else if (strcmp(life, "threads") == 0) {
        start_threads();
    } else if (strcmp(life, "recursion") == 0) {
        halve(16);
    } else if (strcmp(life, "childless") == 0) {
        signal(SIGCHLD, on_child);
        repeat(&(int){ 1 });
    } else if (strcmp(life, "try") == 0) {
        try_locks();
    } else if (strcmp(life, "lock") == 0 || strcmp(life, "critical") == 0) {
        never_get(strcmp(life, "critical") == 0);
    } else if (strcmp(life, "pause inside") == 0) {
        pause_inside();
    } else if (strcmp(life, "pause") == 0) {
        repeat(&(int){ 2 });
        measure_pause();
        repeat(&(int){ 100 });
        rest(200);
        measure_resume();
        repeat(&(int){ 3 });
    } else if (strcmp(life, "idle pause") == 0) {
        repeat(&(int){ 1 });
        measure_pause();
        rest(300);
        measure_resume();
        rest(300);
        repeat(&(int){ 1 });
    } else if (strcmp(life, "orphans") == 0) {
#pragma omp task
        sink = 1;
#pragma omp taskwait
#pragma omp critical
        sink = 2;
#pragma omp barrier
        repeat(&(int){ 1 });
    } else if (*life) {
        repeat(&(int){ 4 });
        end_inside(strcmp(life, "kill") == 0);
    }
    return 0;
}
