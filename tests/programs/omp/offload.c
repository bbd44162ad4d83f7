/* Target regions and transfers of known sizes. */
#include "truth.h"

enum { N = 1000 };

static double a[N], b[2 * N];

/* clang-format off */
int main(void)
{
    double time = 0;
    for (int i = 0; i < 3; i++) {
#pragma omp target map(to : a) map(from : b) /* plain */
        for (int k = 0; k < 2 * N; k++)
            b[k] = a[k / 2] + 1;
    }
#pragma omp target data map(tofrom : a) /* data */
    {
        for (int i = 0; i < 5; i++) {
#pragma omp target update to(a[0:100])                                      /* update to */
#pragma omp target teams distribute parallel for num_teams(1) num_threads(2) /* teams */
            for (int k = 0; k < N; k++)
                a[k] += 1;
#pragma omp target update from(a[0:10]) /* update from */
        }
    }
#pragma omp target enter data map(to : b)  /* enter */
#pragma omp target exit data map(from : b) /* exit */
    for (int i = 0; i < 2; i++) {
#pragma omp target nowait map(tofrom : time) depend(inout : time) /* nowait */
        time += rest(20);
    }
#pragma omp taskwait
    tell("nowait", 0, time);
    tell("sum", 0, a[N - 1] + b[0]);
    return 0;
}
