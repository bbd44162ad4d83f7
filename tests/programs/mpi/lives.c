/* Two ranks exchange messages, and live and end as the first argument says. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "truth.h"

enum { THREADS = 3 };

static __attribute__((noinline)) void exchange(int count, int tag)
{
    int out[25] = { 0 }, in[25];
    for (int i = 0; i < count; i++) {
        MPI_Request requests[2];
        MPI_Irecv(in, 25, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 25, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &requests[1]); /* send */
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static __attribute__((noinline)) void *in_thread(void *tag)
{
    exchange(100, *(const int *)tag);
    return NULL;
}

static void run_threads(void)
{
    static int tags[THREADS] = { 1, 2, 3 };
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, in_thread, &tags[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Rank 1 ends the job while rank 0 waits for it. */
static void end_early(const char *how)
{
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* stuck */
    usleep(300 * 1000);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    raise(SIGKILL);
}

static void control(void)
{
    MPI_Pcontrol(0);
    exchange(100, 0);
    usleep(300 * 1000);
    MPI_Pcontrol(1);
    exchange(5, 0);
}

static void start_child(void)
{
    const pid_t child = fork();
    if (!child)
        _exit(0);
    waitpid(child, NULL, 0);
}

int main(int count, char **words)
{
    const char *how = count > 1 ? words[1] : "";
    const int wanted = strcmp(how, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int given;
    MPI_Init_thread(&count, &words, wanted, &given);
    begin_truth();
    REQUIRE(ranks == 2 && given >= wanted);
    exchange(10, 0);
    if (wanted == MPI_THREAD_MULTIPLE)
        run_threads();
    else if (strcmp(how, "abort") == 0 || strcmp(how, "kill") == 0)
        end_early(how);
    else if (strcmp(how, "pause") == 0)
        control();
    else if (strcmp(how, "fork") == 0)
        start_child();
    else if (*how)
        MPI_Pcontrol((int)strtol(how, NULL, 10));
    exchange(1, 0);
    return MPI_Finalize();
}
