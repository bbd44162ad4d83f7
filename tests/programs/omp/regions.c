/* Regions that run a known number of times, with a planted imbalance and planted waits. */
#include "truth.h"

enum { TEAM = 4 };

static NOINLINE void count(int times)
{
    for (int i = 0; i < times; i++) {
#pragma omp parallel num_threads(2) /* counted */
        sink = 1;
    }
}

static NOINLINE void uneven(void)
{
    double work[TEAM] = { 0 }, time = 0, serial = 0;
    for (int i = 0; i < 5; i++) {
        serial += i ? rest(10) : 0;
        const double begin = now();
#pragma omp parallel num_threads(TEAM) /* uneven */
        work[omp_get_thread_num()] += rest(10 + 10 * omp_get_thread_num());
        time += now() - begin;
    }
    for (int i = 0; i < TEAM; i++)
        tell("work", i, work[i]);
    tell("time", 0, time);
    tell("serial", 0, serial);
}

static NOINLINE void loops(int wanted)
{
    long sum = wanted;
#pragma omp parallel for schedule(dynamic) num_threads(3) reduction(+ : sum) /* dynamic */
    for (int i = 0; i < 100; i++)
        sum += i;
#pragma omp parallel for schedule(guided) num_threads(3) /* guided */
    for (int i = 0; i < 100; i++)
        sink = 1;
#pragma omp parallel sections num_threads(2) /* sections */
    {
#pragma omp section
        sink = 1;
#pragma omp section
        sink = 2;
    }
#pragma omp parallel num_threads(2) if (wanted) /* serial */
    sink = 3;
#pragma omp parallel num_threads(2) reduction(task, + : sum) /* reducing */
    {
#pragma omp task in_reduction(+ : sum)
        sum += 25;
    }
    tell("sum", 0, (double)sum);
}

static NOINLINE void nest(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) /* outer */
    for (int i = 0; i < 3; i++) {
#pragma omp parallel num_threads(3) /* inner */
        rest(5);
    }
}

static NOINLINE void tasks(void)
{
    double work = 0;
#pragma omp parallel num_threads(3) /* tasks */
#pragma omp single
    {
        for (int i = 0; i < 12; i++) {
#pragma omp task shared(work)
            {
                const double time = rest(10);
#pragma omp atomic
                work += time;
            }
        }
#pragma omp taskwait /* task wait */
    }
    tell("tasks", 0, work);
}

static NOINLINE void waits(void)
{
    static volatile int is_inside;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2) /* waits */
    {
        const int member = omp_get_thread_num();
        double begin = now(), end;
        if (!member) {
            omp_set_lock(&lock);
            rest(30);
        }
#pragma omp barrier /* barrier */
        end = now();
        if (member)
            tell("barrier", 1, end - begin);
        else
            rest(50);
        begin = now();
        if (member)
            omp_set_lock(&lock); /* lock */
        end = now();
        omp_unset_lock(&lock);
        if (member)
            tell("lock", 1, end - begin);
        while (!member && !is_inside)
            rest(1);
        begin = now();
#pragma omp critical /* critical */
        {
            end = now();
            is_inside = 1;
            rest(member ? 70 : 0);
        }
        if (!member)
            tell("critical", 0, end - begin);
    }
    omp_destroy_lock(&lock);
}

int main(int count_of_arguments, char **arguments)
{
    (void)arguments;
    count(1000);
    count(234);
    loops(count_of_arguments > 1);
    uneven();
    nest();
    tasks();
    waits();
    return 0;
}
