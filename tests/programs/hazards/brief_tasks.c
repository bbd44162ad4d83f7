/*
 * Runs 600 detached threads that end within one sampling period. All start in one function, which
 * calls one of two others. The file `truth` gets the CPU time of those two. If the file `longer`
 * exists, it goes on until that is enough for statistics.
 */
#include "hazard.h"

#include <semaphore.h>

static sem_t done;
static double spent[2];

NOINLINE static void small_task(void)
{
    steps(100000);
}

NOINLINE static void large_task(void)
{
    steps(200000);
}

static void *run_task(void *large)
{
    const double before = cpu_seconds();
    (large ? large_task : small_task)();
    spent[large != NULL] += cpu_seconds() - before;
    sem_post(&done);
    return NULL;
}

int main(void)
{
    sem_init(&done, 0, 0);
    for (int i = 0; i < 600 || (!access("longer", F_OK) && spent[0] < 0.25); i++) {
        pthread_detach(start(run_task, i % 2 ? &done : NULL));
        REQUIRE(sem_wait(&done) == 0);
    }
    FILE *truth = fopen("truth", "w");
    REQUIRE(truth);
    fprintf(truth, "{\"small_task\": %f, \"large_task\": %f}\n", spent[0], spent[1]);
    fclose(truth);
    puts("done");
    return 0;
}
