/* One thread waits for 0.1 s at the end of each of two regions, and is idle for 0.3 s. */
#include "truth.h"

static NOINLINE void solve(void)
{
#pragma omp parallel num_threads(2)
    rest(omp_get_thread_num() ? 50 : 150);
    sink++;
}

int main(void)
{
    solve();
    rest(250);
    solve();
    rest(50);
    return 0;
}
