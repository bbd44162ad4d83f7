/* Lets an MPI program write down what it does, in truth.RANK, for a test to compare with. */
#ifndef TESTS_MPI_TRUTH_H
#define TESTS_MPI_TRUTH_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *truth;
static int rank, ranks;

static inline void begin_truth(void)
{
    char name[32];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    snprintf(name, sizeof name, "truth.%d", rank);
    truth = fopen(name, "w");
    if (!truth)
        abort();
    setvbuf(truth, NULL, _IOLBF, 0);
}

static inline void require(int is_true, int line)
{
    if (!is_true) {
        fprintf(stderr, "rank %d: line %d failed\n", rank, line);
        abort();
    }
}

#define REQUIRE(condition) require(condition, __LINE__)

/* Makes the call MPI_name, which has so many bytes and receives so many. */
#define CALL(bytes, received, name, ...)                                                           \
    (MPI_##name(__VA_ARGS__), fprintf(truth, "call MPI_%s %d %d %lld %lld\n", #name, __LINE__,     \
                                      rank, (long long)(bytes), (long long)(received)))
#define PLAIN(name, ...) CALL(0, 0, name, __VA_ARGS__)

/* Between ranks of MPI_COMM_WORLD. */
static inline void note_message(int source, int destination, long long bytes)
{
    fprintf(truth, "message %d %d %lld\n", source, destination, bytes);
}

#endif
