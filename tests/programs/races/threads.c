/* Several threads at once use all that the runtime shares among them. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <tview/measure.h>
#include <unistd.h>

enum { THREADS = 3, GENERATIONS = 3, ROUNDS = 200 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *use_files_and_names(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        measure_begin(name);
        const int fd = open("/dev/null", O_WRONLY);
        if (write(fd, name, 1) == 1)
            close(fd);
        measure_end();
    }
    return unused;
}

static void *use_locks(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&lock);
        usleep(1);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void *use_mpi(void *tag)
{
    for (int i = 0, got; i < ROUNDS; i++) {
        MPI_Request request;
        MPI_Irecv(&got, 1, MPI_INT, 0, *(int *)tag, MPI_COMM_WORLD, &request);
        MPI_Send(&i, 1, MPI_INT, 0, *(int *)tag, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void *use_pauses(void *tag)
{
    for (int i = 0; !*(int *)tag && i < ROUNDS; i++) {
        measure_pause();
        usleep(1);
        measure_resume();
    }
    use_files_and_names(NULL);
    return use_mpi(tag);
}

static void run_threads(void *(*routine)(void *))
{
    static int tags[THREADS] = { 0, 1, 2 };
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, routine, &tags[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    int given;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &given);
    for (int i = 0; i < GENERATIONS; i++) {
        run_threads(use_files_and_names);
        run_threads(use_locks);
        run_threads(use_mpi);
        run_threads(use_pauses);
    }
    for (int i = 0; i < ROUNDS; i++) {
#pragma omp parallel
        {
#pragma omp critical
            usleep(1);
#pragma omp barrier
            usleep(1);
        }
    }
    return MPI_Finalize();
}
