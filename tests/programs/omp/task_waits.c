/* In each region member 0 runs a short task, and then waits for a long one that member 1 runs. */
#include <stdatomic.h>
#include <stdbool.h>

#include "truth.h"

static atomic_bool long_has_begun;
static double long_end, short_end;

static void long_task(void)
{
    long_has_begun = true;
    rest(200);
    long_end = now();
}

static void short_task(void)
{
    rest(10);
    short_end = now();
}

static void await_long(void)
{
    while (!long_has_begun)
        rest(1);
    short_end = now();
}

static void taskgroup(void)
{
#pragma omp taskgroup
    {
#pragma omp task
        long_task();
        await_long();
#pragma omp task
        short_task();
    }
}

static void taskloop(void)
{
#pragma omp taskloop num_tasks(2)
    for (int i = 0; i < 2; i++) {
        if (omp_get_thread_num())
            long_task();
        else
            await_long();
    }
}

/* The runtime ends the tasks that it drops, though it never began them. */
static void cancelled(void)
{
#pragma omp taskgroup
    {
#pragma omp task
        long_task();
        await_long();
        for (int i = 0; i < 4; i++) {
#pragma omp task
            {
#pragma omp cancel taskgroup
            }
        }
    }
}

static void taskwait_depend(void)
{
#pragma omp task depend(out : long_end)
    long_task();
    await_long(); /* before depend */
#pragma omp task depend(out : short_end)
    short_task();
#pragma omp taskwait depend(in : long_end, short_end) /* depend */
    rest(50);
}

static void undeferred(void)
{
#pragma omp task depend(out : long_end)
    long_task();
    await_long();
#pragma omp task if (0) depend(in : long_end)
    rest(50);
}

int main(int count, char **arguments)
{
    void (*const waits[])(void) = { taskgroup, taskloop, cancelled, taskwait_depend, undeferred };
    if (count != 2)
        return 1;
#pragma omp parallel num_threads(2) /* region */
#pragma omp masked
    waits[*arguments[1] - '0']();
    tell("wait", 0, long_end - short_end);
    return 0;
}
