/*
 * Each rank sends messages to itself on a split communicator, ten frames deep, and the first prints
 * the nanoseconds for one call. With `ring` they go to the next rank, and it prints its heap's
 * size.
 */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { FRAMES_BELOW_MAIN = 6 }; /* libc's three and main make it ten */

static MPI_Comm split;
static int rounds = 300000, to, from;

static __attribute__((noinline)) void exchange(void)
{
    double out = 0, in;
    for (int i = 0; i < rounds; i++) {
        MPI_Request request;
        MPI_Irecv(&in, 1, MPI_DOUBLE, from, 0, split, &request);
        MPI_Send(&out, 1, MPI_DOUBLE, to, 0, split);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static __attribute__((noinline)) void descend(int frames) /* NOLINT(misc-no-recursion) */
{
    frames > 2 ? descend(frames - 1) : exchange();
    __asm__ volatile(""); /* or the call would be a jump */
}

int main(int count, char **words)
{
    struct timespec start, end;
    int rank, size;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &split);
    MPI_Comm_rank(split, &to);
    from = to;
    if (count > 1) {
        rounds = 10;
        from = (to + size - 1) % size;
        to = (to + 1) % size;
    }
    clock_gettime(CLOCK_MONOTONIC, &start);
    descend(FRAMES_BELOW_MAIN);
    clock_gettime(CLOCK_MONOTONIC, &end);
    const double time =
        (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
    const struct mallinfo2 heap = mallinfo2();
    if (rank == 0)
        printf("%f\n", count > 1 ? (double)(heap.uordblks + heap.hblkhd) : time / rounds / 3);
    return MPI_Finalize();
}
