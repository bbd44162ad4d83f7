/* Stands in for the manual's `./app`. It briefly gives every collector something to record. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tview/measure.h>
#include <unistd.h>
#ifdef _OPENMP
#include <mpi.h>
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile leaked;
static volatile double sum;

__attribute__((noinline)) static void solve(long microseconds)
{
    for (const clock_t start = clock(); clock() - start < microseconds;)
        for (int i = 0; i < 100000; i++)
            sum += i;
}

static void *solve_alone(void *unused)
{
    pthread_mutex_lock(&lock);
    solve(5000);
    pthread_mutex_unlock(&lock);
    return unused;
}

/* The static build has neither OpenMP nor MPI. */
static void exchange(void)
{
#ifdef _OPENMP
    int rank, size, received;
    if (!getenv("PMI_SIZE"))
        return;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    solve(5000L * rank);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &received, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
#endif
}

int main(int argc, char **argv)
{
    pthread_t other;
    exchange();
    leaked = malloc(1 + (size_t)rand() % 1000); /* NOLINT(cert-msc30-c,cert-msc50-cpp) */
    if (pthread_create(&other, NULL, solve_alone, NULL) != 0)
        return EXIT_FAILURE;
    measure_begin("alone");
    solve_alone(NULL);
    measure_end();
    pthread_join(other, NULL);
#pragma omp parallel num_threads(2)
    solve(10000);
    if (strcmp(argv[argc - 1], "killed") == 0)
        raise(SIGKILL);
    return write(open("/dev/null", O_WRONLY), "done", 4) == 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
