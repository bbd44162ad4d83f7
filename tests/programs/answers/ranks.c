/* Two or more ranks with the fault that the argument names, or none. */
#include <mpi.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile double sink;

APART static void force(double seconds)
{
    struct timespec now;
    for (double start = 0, used = 0; used - start < seconds;) {
        for (int i = 0; i < 20000; i++)
            sink = sink * 0.5;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        used = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
        start = start ? start : used;
    }
}

APART static int read_input(void)
{
    int ends[2];
    return pipe(ends) || read(ends[0], ends, 1); /* never */
}

APART static void chat(int rank, int count, int size)
{
    static char bytes[1 << 16];
    for (int i = 0; i < count; i++)
        MPI_Sendrecv_replace(bytes, size, MPI_CHAR, rank ^ 1, 0, rank ^ 1, 0, /* chat */
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *fault = arguments[count - 1];
    if (strcmp(fault, "hangs") == 0 && rank == 1)
        read_input();
    if (strcmp(fault, "leaves") == 0 && rank == 0)
        return force(0.05), 0;
    for (int step = 0; step < (strcmp(fault, "none") == 0 ? 20 : 5); step++) {
        force(strcmp(fault, "uneven") == 0 && rank == 1 ? 0.16 : 0.06);
        if (strcmp(fault, "sleeps") == 0 && rank == 1)
            usleep(100000);
        MPI_Barrier(MPI_COMM_WORLD); /* barrier */
    }
    strcmp(fault, "tiny") == 0 ? chat(rank, 300000, 8) : chat(rank, 10, 1 << 16);
    return MPI_Finalize();
}
