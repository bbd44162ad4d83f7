/* Computes in regions, in a nested region, in tasks, and outside any. */
#include "truth.h"

#include <unistd.h>

static NOINLINE void relax(double seconds)
{
    spin(seconds);
}

static NOINLINE void solve(void)
{
#pragma omp parallel num_threads(2) /* solve */
    {
        spin(0.1);
        relax(omp_get_thread_num() ? 0.2 : 0.1);
        if (omp_get_thread_num())
            usleep(100 * 1000); /* so the other waits, even if it was held up */
        sink++;
    }
    sink++;
}

static NOINLINE void refine(void)
{
#pragma omp parallel num_threads(2) /* refine */
    {
        relax(0.05);
        sink++;
    }
    sink++;
}

static NOINLINE void chore(void)
{
    spin(0.025);
}

int main(void)
{
    omp_set_max_active_levels(2);
    solve();
    relax(0.1);
#pragma omp parallel num_threads(2) /* outer */
    {
        refine();
        sink++;
    }
#pragma omp parallel num_threads(2) /* tasks */
#pragma omp single
    for (int i = 0; i < 8; i++) {
#pragma omp task
        {
            chore();
            sink++;
        }
    }
    return 0;
}
