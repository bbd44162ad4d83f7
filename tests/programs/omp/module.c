/* A library with regions and locks. EAGER=f makes its constructor open a region that calls f. */
#include "truth.h"

int count(void);
int count(void)
{
    int sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int i = 0; i < 1000; i++)
        sum++;
    return sum;
}

#ifdef EAGER
void EAGER(void);

__attribute__((constructor)) static void start(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num())
        EAGER();
}
#else
void guarded(void);
void guarded(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp critical
    omp_set_lock(&lock);
    omp_unset_lock(&lock);
    omp_destroy_lock(&lock);
}
#endif
