/* A little of all that the collectors follow, for small logs. An argument has it hang, and die. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <tview/measure.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "work.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile leaked;

static void *contend(void *unused)
{
    pthread_mutex_lock(&lock);
    spin(0.003);
    pthread_mutex_unlock(&lock);
    return unused;
}

static void communicate(void)
{
#ifdef WITH_MPI
    int rank, other;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv(&rank, 1, MPI_INT, !rank, 0, &other, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
}

int main(int count, char **words)
{
    char bytes[64];
    pthread_t thread;
    communicate();
    leaked = malloc(100);
    const int fd = open(*words, O_RDONLY);
    sink = (uint64_t)read(fd, bytes, sizeof bytes);
    close(fd);
    pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, contend, NULL);
    usleep(3000);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    measure_begin("named");
    spin(0.004);
    measure_end();
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    spin(0.003);
#endif
    if (count > 1 && usleep(1200000) == 0)
        raise(SIGKILL);
    return 0;
}
