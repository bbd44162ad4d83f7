/* Many constructs, each in repeated regions. What it prints does not depend on the schedule. */
#include "truth.h"

enum { ROUNDS = 4, COUNT = 16 };

static int total;

static void add(int amount)
{
#pragma omp atomic
    total += amount;
}

static void taskwait_depend(void)
{
    int x = 0;
#pragma omp task depend(out : x) shared(x)
    x = 1;
#pragma omp taskwait depend(in : x)
    add(x);
}

static void undeferred_depend(void)
{
    int x = 0;
#pragma omp task depend(out : x) shared(x)
    x = 2;
#pragma omp task if (0) depend(in : x) shared(x)
    add(x);
}

static void target_depend(void)
{
    int x = 0;
#pragma omp task depend(out : x) shared(x)
    x = 3;
#pragma omp target depend(inout : x) map(tofrom : x)
    x++;
    add(x);
}

static void target_nowait(void)
{
    int x = 0;
#pragma omp target nowait depend(out : x) map(tofrom : x)
    x = 5;
#pragma omp taskwait depend(in : x)
    add(x);
#pragma omp taskwait
}

/* A wait for a dependence runs a task that has another. */
static void nested_depend(void)
{
    int x = 0;
#pragma omp task depend(out : x) shared(x)
    {
        taskwait_depend();
        x = 1;
    }
#pragma omp taskwait depend(in : x)
    add(x);
}

static void in_last_barrier(void)
{
#pragma omp masked
    for (int i = 0; i < COUNT; i++) {
#pragma omp task
        {
            rest(1);
            nested_depend();
        }
    }
}

static void taskgroup(void)
{
#pragma omp taskgroup
    for (int i = 0; i < COUNT; i++) {
#pragma omp task
        undeferred_depend();
    }
}

static void taskloop(void)
{
#pragma omp taskloop grainsize(2)
    for (int i = 0; i < COUNT; i++)
        add(i);
#pragma omp taskloop nogroup
    for (int i = 0; i < COUNT; i++)
        add(i);
}

static void task_reductions(void)
{
    int sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int i = 0; i < COUNT; i++) {
#pragma omp task in_reduction(+ : sum)
        sum += i;
    }
#pragma omp taskloop reduction(+ : sum)
    for (int i = 0; i < COUNT; i++)
        sum += i;
    add(sum);
}

static void detach(void)
{
    omp_event_handle_t event = 0;
#pragma omp task detach(event)
    add(1);
#pragma omp task if (0)
    rest(1);
    omp_fulfill_event(event);
#pragma omp taskwait
}

static void untied(void)
{
    for (int i = 0; i < COUNT; i++) {
#pragma omp task untied
        {
            add(1);
#pragma omp taskyield
            taskwait_depend();
#pragma omp taskyield
            add(2);
        }
    }
#pragma omp barrier
}

static void cancel(void)
{
#pragma omp taskgroup
    for (int i = 0; i < COUNT; i++) {
#pragma omp task
        {
#pragma omp cancel taskgroup
        }
    }
#pragma omp for
    for (int i = 0; i < COUNT; i++) {
#pragma omp cancel for if (i == 3)
    }
    add(omp_get_cancellation());
}

static void ordered(void)
{
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < COUNT; i++) {
#pragma omp ordered
        total = (total * 3 + i) % 1000;
    }
}

static void doacross(void)
{
#pragma omp for ordered(1)
    for (int i = 0; i < COUNT; i++) {
#pragma omp ordered depend(sink : i - 1)
        total = (total * 5 + i) % 1000;
#pragma omp ordered depend(source)
    }
}

static void nested_region(void)
{
#pragma omp task
#pragma omp parallel num_threads(2)
    taskwait_depend();
}

static void in_teams(void)
{
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp parallel
#pragma omp masked
    nested_depend();
}

static void in_cancelled_region(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp task
        rest(1);
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
    }
}

/* Also shows whether what came before has left anything behind in a thread. */
static void repeat(void (*construct)(void), int threads)
{
    omp_set_num_threads(threads);
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel
        construct();
#pragma omp parallel
        taskwait_depend();
    }
    printf("%d\n", total);
}

int main(void)
{
    void (*const constructs[])(void) = {
        taskwait_depend, undeferred_depend, target_depend,   nested_depend, in_last_barrier,
        taskgroup,       taskloop,          task_reductions, untied,        cancel,
        ordered,         doacross,          nested_region,
    };
    omp_set_max_active_levels(2);
    for (int threads = 1; threads <= 3; threads++)
        for (size_t i = 0; i < sizeof constructs / sizeof *constructs; i++)
            repeat(constructs[i], threads);
    repeat(detach, 2);
    repeat(target_nowait, 2);
    for (int round = 0; round < ROUNDS; round++) {
        in_teams();
        in_cancelled_region();
        repeat(nested_depend, 3);
    }
    nested_depend();
    printf("%d\n", total);
    return 0;
}
