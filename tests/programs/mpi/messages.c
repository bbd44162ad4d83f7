/* Point-to-point, one-sided and file traffic of known size, on four ranks. */
#include <string.h>

#include "truth.h"

#define WORLD MPI_COMM_WORLD

static char out[4096], in[4096], attached[65536];
static int right, left;

static void blocking(void)
{
    MPI_Status status;
    void *buffer;
    int size;
    PLAIN(Buffer_attach, attached, sizeof attached);
    for (int i = 0; i < 3; i++) {
        CALL(8 * (rank + 1), 0, Bsend, out, rank + 1, MPI_DOUBLE, right, i, WORLD);
        CALL(8 * (left + 1), 8 * (left + 1), Recv, in, 500, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG,
             WORLD, i ? MPI_STATUS_IGNORE : &status);
        note_message(rank, right, 8LL * (rank + 1));
    }
    REQUIRE(status.MPI_SOURCE == left && status.MPI_TAG == 0);
    PLAIN(Buffer_detach, &buffer, &size);
    PLAIN(Barrier, WORLD);
    CALL(10 + rank, 10 + left, Sendrecv, out, 10 + rank, MPI_CHAR, right, 0, in, 99, MPI_CHAR, left,
         0, WORLD, MPI_STATUS_IGNORE);
    note_message(rank, right, 10 + rank);
    CALL(12, 12, Sendrecv_replace, in, 3, MPI_INT, left, 0, right, 0, WORLD, &status);
    note_message(rank, left, 12);
    PLAIN(Send, out, 100, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    PLAIN(Recv, in, 100, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    CALL(0, 0, Sendrecv, out, 0, MPI_INT, right, 0, in, 0, MPI_INT, left, 0, WORLD, &status);
    note_message(rank, right, 0);
}

static void post(MPI_Request requests[2], int bytes)
{
    PLAIN(Irecv, in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, bytes, WORLD, &requests[0]);
    CALL(bytes, 0, Issend, out, bytes, MPI_BYTE, right, bytes, WORLD, &requests[1]);
    note_message(rank, right, bytes);
}

static void completions(void)
{
    MPI_Request requests[2];
    int index, indices[2], count, is_done;
    post(requests, 100);
    CALL(100, 100, Waitall, 2, requests, MPI_STATUSES_IGNORE);
    post(requests, 101);
    CALL(101, 101, Wait, &requests[0], MPI_STATUS_IGNORE);
    PLAIN(Wait, &requests[1], MPI_STATUS_IGNORE);
    PLAIN(Wait, &requests[1], MPI_STATUS_IGNORE);
    post(requests, 102);
    for (int i = 0; i < 3; i++)
        CALL(index ? 0 : 102, index ? 0 : 102, Waitany, 2, requests, &index, MPI_STATUS_IGNORE);
    post(requests, 103);
    for (int got = 0, had = 0; got < 2; got += count, had = requests[0] == MPI_REQUEST_NULL)
        CALL(103 * (!had && requests[0] == MPI_REQUEST_NULL),
             103 * (!had && requests[0] == MPI_REQUEST_NULL), Waitsome, 2, requests, &count,
             indices, MPI_STATUSES_IGNORE);
    post(requests, 104);
    do
        CALL(104 * is_done, 104 * is_done, Testall, 2, requests, &is_done, MPI_STATUSES_IGNORE);
    while (!is_done);
}

static void persistent(void)
{
    MPI_Request requests[2];
    PLAIN(Recv_init, in, 64, MPI_INT, left, 1, WORLD, &requests[0]);
    PLAIN(Send_init, out, 50, MPI_INT, right, 1, WORLD, &requests[1]);
    for (int i = 0; i < 4; i++) {
        CALL(200, 0, Startall, 2, requests);
        CALL(200, 200, Waitall, 2, requests, MPI_STATUSES_IGNORE);
        note_message(rank, right, 200);
    }
    PLAIN(Waitall, 2, requests, MPI_STATUSES_IGNORE);
    PLAIN(Request_free, &requests[0]);
    PLAIN(Request_free, &requests[1]);
}

static void probed_and_cancelled(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    int is_cancelled;
    CALL(33, 0, Isend, out, 33, MPI_CHAR, right, 2, WORLD, &request);
    note_message(rank, right, 33);
    PLAIN(Probe, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
    PLAIN(Mprobe, MPI_ANY_SOURCE, 2, WORLD, &message, MPI_STATUS_IGNORE);
    CALL(33, 33, Mrecv, in, 99, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    PLAIN(Wait, &request, MPI_STATUS_IGNORE);
    PLAIN(Irecv, in, 99, MPI_CHAR, left, 12345, WORLD, &request);
    PLAIN(Cancel, &request);
    PLAIN(Wait, &request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    REQUIRE(is_cancelled);
}

/* Only a type's data counts, also where a part of one arrives, or over 4 GiB of them are asked for.
 */
static void derived(void)
{
    MPI_Datatype gaps;
    MPI_Type_vector(5, 2, 7, MPI_INT, &gaps);
    MPI_Type_commit(&gaps);
    CALL(80, 80, Sendrecv, out, 2, gaps, right, 0, in, 3, gaps, left, 0, WORLD, MPI_STATUS_IGNORE);
    CALL(12, 12, Sendrecv, out, 3, MPI_INT, right, 0, in, 1, gaps, left, 0, WORLD,
         MPI_STATUS_IGNORE);
    note_message(rank, right, 80);
    note_message(rank, right, 12);
    MPI_Type_free(&gaps);
    MPI_Type_vector(1 << 20, 1024, 0, MPI_INT, &gaps);
    MPI_Type_commit(&gaps);
    CALL(3LL << 32, 0, Bcast, out, 3, gaps, 0, MPI_COMM_SELF);
    MPI_Type_free(&gaps);
}

static void other_communicators(void)
{
    MPI_Comm reversed, half, between;
    MPI_Request request;
    PLAIN(Comm_split, WORLD, 0, -rank, &reversed);
    PLAIN(Irecv, in, 99, MPI_CHAR, MPI_ANY_SOURCE, 0, reversed, &request);
    CALL(41, 0, Send, out, 41, MPI_CHAR, ranks - 1 - right, 0, reversed);
    note_message(rank, right, 41);
    PLAIN(Comm_free, &reversed);
    CALL(41, 41, Wait, &request, MPI_STATUS_IGNORE);
    PLAIN(Comm_split, WORLD, rank % 2, rank, &half);
    PLAIN(Intercomm_create, half, 0, WORLD, 1 - rank % 2, 9, &between);
    CALL(42, 42, Sendrecv, out, 42, MPI_CHAR, 1 - rank / 2, 0, in, 42, MPI_CHAR, MPI_ANY_SOURCE, 0,
         between, MPI_STATUS_IGNORE);
    note_message(rank, 3 - rank, 42);
    CALL(rank == 2 ? 0 : 20, rank % 2 ? 20 : 0, Bcast, in, 5, MPI_INT,
         rank % 2 ? 0
         : rank   ? MPI_PROC_NULL
                  : MPI_ROOT,
         between);
    PLAIN(Comm_free, &between);
    PLAIN(Comm_free, &half);
}

static void one_sided(void)
{
    MPI_Win window;
    int *memory, one = 1, old;
    PLAIN(Win_allocate, 1024, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    memset(memory, 0, 1024);
    PLAIN(Win_fence, 0, window);
    CALL(40, 0, Put, out, 10, MPI_INT, right, 0, 10, MPI_INT, window);
    CALL(28, 28, Get, in, 7, MPI_INT, right, 20, 7, MPI_INT, window);
    CALL(8, 0, Accumulate, out, 2, MPI_INT, left, 40, 2, MPI_INT, MPI_SUM, window);
    CALL(4, 4, Fetch_and_op, &one, &old, MPI_INT, left, 50, MPI_SUM, window);
    note_message(rank, right, 40);
    note_message(right, rank, 28);
    note_message(rank, left, 8);
    note_message(rank, left, 4);
    PLAIN(Win_fence, 0, window);
    REQUIRE(memory[50] == 1);
    PLAIN(Win_free, &window);
}

static void files(void)
{
    MPI_File file;
    PLAIN(File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(400, 0, File_write_at_all, file, 400L * rank, out, 100, MPI_INT, MPI_STATUS_IGNORE);
    CALL(240, 0, File_read_at, file, 400L * rank, in, 30, MPI_DOUBLE, MPI_STATUS_IGNORE);
    PLAIN(File_close, &file);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    begin_truth();
    REQUIRE(ranks == 4);
    right = (rank + 1) % ranks;
    left = (rank + ranks - 1) % ranks;
    blocking();
    completions();
    persistent();
    probed_and_cancelled();
    derived();
    other_communicators();
    one_sided();
    files();
    return MPI_Finalize();
}
