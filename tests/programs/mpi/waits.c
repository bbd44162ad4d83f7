/*
 * Rank 1 of 3 is late in each phase, and busy in a function of that phase meanwhile. Each rank
 * writes down when it entered and left each call, from which a test works out the waits.
 */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "truth.h"

#define WORLD MPI_COMM_WORLD

static char data[1 << 20];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define DELAY(name)                                                                                \
    static __attribute__((noinline, no_icf)) void name(void)                                       \
    {                                                                                              \
        for (const double end = now() + 0.1; rank == 1 && now() < end;)                            \
            for (volatile int i = 0; i < 10000; i++)                                               \
                continue;                                                                          \
    }
DELAY(before_send)
DELAY(before_receive)
DELAY(before_isend)
DELAY(before_allreduce)
DELAY(before_bcast)
DELAY(before_scan)

#define TIMED(phase, name, ...)                                                                    \
    do {                                                                                           \
        const double entered = now();                                                              \
        MPI_##name(__VA_ARGS__);                                                                   \
        fprintf(truth, "timed %s MPI_%s %d %d %.9f %.9f\n", phase, #name, __LINE__, rank, entered, \
                now());                                                                            \
    } while (0)

static void point_to_point(MPI_Comm reversed)
{
    MPI_Request requests[2];
    before_send();
    if (rank == 0)
        TIMED("send", Recv, data, 64, MPI_CHAR, MPI_ANY_SOURCE, 7, reversed, MPI_STATUS_IGNORE);
    if (rank == 1)
        TIMED("send", Send, data, 48, MPI_CHAR, 2, 7, reversed);
    MPI_Barrier(WORLD);
    before_receive();
    if (rank == 2)
        TIMED("receive", Ssend, data, sizeof data, MPI_CHAR, 1, 0, WORLD);
    if (rank == 1)
        TIMED("receive", Recv, data, sizeof data, MPI_CHAR, 2, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    before_isend();
    if (rank == 0) {
        MPI_Irecv(data, 1, MPI_CHAR, 1, 0, WORLD, &requests[0]);
        MPI_Irecv(data + 1, 1, MPI_CHAR, 2, 0, WORLD, &requests[1]);
        TIMED("isend", Waitall, 2, requests, MPI_STATUSES_IGNORE);
    } else {
        TIMED("isend", Isend, data, 1, MPI_CHAR, 0, 0, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
}

/* The ranks come in turn, and two of them have nothing to do with the third. */
static void staggered(void)
{
    const int counts[3] = { rank == 1, rank == 0, 0 }, offsets[3] = { 0 };
    usleep((unsigned)rank * 100 * 1000);
    TIMED("gather", Gather, data, 1, MPI_INT, data + 64, 1, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
    usleep((unsigned)rank * 100 * 1000);
    TIMED("sparse", Alltoallv, data, counts, offsets, MPI_INT, data + 64, counts, offsets, MPI_INT,
          WORLD);
}

/* Rank 1 has a sender that is a little late, and a receiver that is very late. */
static void ring(void)
{
    static char in[sizeof data];
    usleep(rank == 0 ? 50 * 1000 : rank == 2 ? 400 * 1000 : 0);
    TIMED("ring", Sendrecv, data, sizeof data, MPI_CHAR, (rank + 1) % 3, 0, in, sizeof in, MPI_CHAR,
          (rank + 2) % 3, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Rank 1 is late, and posts its receive just after its send. */
static void swap(void)
{
    static char in[sizeof data];
    MPI_Request requests[2];
    if (rank == 2)
        return;
    usleep((unsigned)rank * 400 * 1000);
    MPI_Isend(data, sizeof data, MPI_CHAR, 1 - rank, 0, WORLD, &requests[0]);
    MPI_Irecv(in, sizeof in, MPI_CHAR, 1 - rank, 0, WORLD, &requests[1]);
    TIMED("swap", Waitall, 2, requests, MPI_STATUSES_IGNORE);
}

/* All messages go one way, so nothing tells that rank 1's clock is ahead. Only one is buffered. */
static void one_way(void)
{
    if (rank == 0) {
        TIMED("synchronous", Ssend, data, 1, MPI_CHAR, 1, 0, WORLD);
        TIMED("large", Send, data, sizeof data, MPI_CHAR, 1, 0, WORLD);
        TIMED("small", Send, data, 1, MPI_CHAR, 1, 0, WORLD);
    }
    for (int i = 0; rank == 1 && i < 3; i++) {
        usleep(400 * 1000);
        MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* Rank 0 waits for rank 2. Its message for rank 1 is buffered, and received just after that. */
static void two_sends(void)
{
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Isend(data, 1, MPI_CHAR, 1, 0, WORLD, &requests[0]);
        MPI_Isend(data, sizeof data, MPI_CHAR, 2, 0, WORLD, &requests[1]);
        TIMED("both", Waitall, 2, requests, MPI_STATUSES_IGNORE);
    }
    if (rank == 2)
        usleep(400 * 1000);
    while (rank == 1 && access("sent", F_OK) != 0)
        usleep(1000);
    if (rank)
        MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
    else
        REQUIRE(symlink("truth.0", "sent") == 0);
}

/* The receive is posted while the send still copies. */
static void buffered(void)
{
    enum { SIZE = 128 << 20 };
    static char message[SIZE], buffer[SIZE + MPI_BSEND_OVERHEAD];
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Bsend(message, SIZE, MPI_CHAR, 1, 0, WORLD);
    } else {
        usleep(10 * 1000);
        MPI_Recv(message, SIZE, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int count, char **words)
{
    MPI_Comm reversed;
    MPI_Init(&count, &words);
    begin_truth();
    if (ranks == 2) {
        count > 1 ? buffered() : one_way();
        return MPI_Finalize();
    }
    REQUIRE(ranks == 3);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    for (int i = 0; i < 8; i++)
        MPI_Barrier(WORLD);
    if (count > 1) {
        if (strcmp(words[1], "exchanges") == 0) {
            ring();
            MPI_Barrier(WORLD);
            swap();
        } else if (strcmp(words[1], "two") == 0) {
            two_sends();
        } else {
            staggered();
        }
        return MPI_Finalize();
    }
    point_to_point(reversed);
    MPI_Barrier(WORLD);
    before_allreduce();
    TIMED("allreduce", Allreduce, MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, reversed);
    before_bcast();
    TIMED("bcast", Bcast, data, 1, MPI_INT, 1, WORLD);
    before_scan();
    TIMED("scan", Scan, MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
    return MPI_Finalize();
}
