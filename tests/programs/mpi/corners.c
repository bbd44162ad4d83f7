/* Two ranks use the corner of MPI that the first argument names. */
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#include "truth.h"

#define WORLD MPI_COMM_WORLD

static char out[1 << 20], in[1 << 20];
static jmp_buf way_out;
static MPI_Comm copy;
static MPI_Datatype pair;

static void exchange(int bytes)
{
    CALL(bytes, bytes, Sendrecv, out, bytes, MPI_BYTE, 1 - rank, 0, in, bytes, MPI_BYTE, 1 - rank,
         0, WORLD, MPI_STATUS_IGNORE);
    note_message(rank, 1 - rank, bytes);
}

/* Two receives fail, and take their messages. Only the third message is late. */
static void truncate_receives(void)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; rank == 1 && i < 3; i++) {
        usleep(i == 2 ? 300 * 1000 : 0);
        MPI_Send(out, 16, MPI_BYTE, 0, 0, WORLD);
    }
    if (rank == 1)
        return;
    REQUIRE(MPI_Recv(in, 8, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPI_Irecv(in, 8, MPI_BYTE, 1, 0, WORLD, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_Recv(in, 16, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE); /* third */
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the type. */
static void jump(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    longjmp(way_out, 1);
}

static __attribute__((noinline)) void exchange_deeper(void)
{
    volatile char untouched[1 << 16];
    untouched[0] = 0;
    exchange(5 + untouched[0]);
}

static void jump_out(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(way_out))
        MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD);
    exchange_deeper();
    exchange(6);
}

static void *free_both(void *unused)
{
    MPI_Datatype other, old_type = pair;
    MPI_Comm old_comm = copy;
    usleep(100 * 1000);
    MPI_Type_free(&old_type);
    PLAIN(Comm_free, &old_comm);
    MPI_Type_contiguous(7, MPI_INT, &other);
    return unused;
}

/* One thread frees the type and the communicator that another is still sending with. */
static void free_in_use(void)
{
    pthread_t thread;
    PLAIN(Comm_split, WORLD, 0, -rank, &copy);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    if (rank == 1) {
        usleep(300 * 1000);
        CALL(80, 80, Recv, in, 10, pair, 1, 0, copy, MPI_STATUS_IGNORE);
        return;
    }
    pthread_create(&thread, NULL, free_both, NULL);
    CALL(80, 0, Ssend, out, 10, pair, 0, 0, copy);
    note_message(0, 1, 80);
    pthread_join(thread, NULL);
}

static void half_exchange(void)
{
    const int to = rank ? MPI_PROC_NULL : 1, from = rank ? 0 : MPI_PROC_NULL;
    CALL(9, 9 * rank, Sendrecv, out, 9, MPI_BYTE, to, 0, in, 99, MPI_BYTE, from, 0, WORLD,
         MPI_STATUS_IGNORE);
    if (!rank)
        note_message(0, 1, 9);
}

/* Both sends end at once, and so get one handle. */
static void share_handles(void)
{
    MPI_Request first, second;
    CALL(1, 0, Isend, out, 1, MPI_BYTE, 1 - rank, 1, WORLD, &first);
    CALL(2, 0, Isend, out, 2, MPI_BYTE, 1 - rank, 2, WORLD, &second);
    for (int tag = 1; tag <= 2; tag++) {
        CALL(tag, tag, Recv, in, 9, MPI_BYTE, 1 - rank, tag, WORLD, MPI_STATUS_IGNORE);
        note_message(rank, 1 - rank, tag);
    }
    PLAIN(Wait, &first, MPI_STATUS_IGNORE);
    PLAIN(Wait, &second, MPI_STATUS_IGNORE);
}

#if MPI_VERSION >= 4
static void exchange_later(void)
{
    MPI_Request request;
    CALL(20, 0, Isendrecv, out, 20, MPI_BYTE, 1 - rank, 3, in, 20, MPI_BYTE, 1 - rank, 3, WORLD,
         &request);
    CALL(0, 20, Wait, &request, MPI_STATUS_IGNORE);
    note_message(rank, 1 - rank, 20);
}

/* Rank 1 starts them in the other order, and the first one late. */
static void start_crosswise(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Allreduce_init(out, in + 64L * i, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL,
                           &requests[i]);
    MPI_Start(&requests[rank]);
    usleep(rank ? 300 * 1000 : 0);
    MPI_Start(&requests[1 - rank]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE); /* crosswise */
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}
#endif

/* Rank 0 polls in several ways for a message that is late. */
static void poll_in_turn(void)
{
    MPI_Request request;
    int is_done = 0, flag;
    long rounds = 0;
    if (rank == 1) {
        usleep(300 * 1000);
        MPI_Send(out, 1, MPI_BYTE, 0, 0, WORLD);
        return;
    }
    MPI_Irecv(in, 1, MPI_BYTE, 1, 0, WORLD, &request);
    for (; !is_done; rounds++) {
        MPI_Iprobe(1, 1, WORLD, &flag, MPI_STATUS_IGNORE);
        MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    fprintf(truth, "rounds %ld\n", rounds);
}

/* Rank 0 sends 1 + 20 + 300 + 4000 bytes, and rank 1 only the 4000. */
static void move_both_ways(void)
{
    MPI_Win window;
    MPI_File file;
    if (rank == 0)
        MPI_Send(out, 1, MPI_BYTE, 1, 0, WORLD);
    else
        MPI_Recv(in, 1, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_create(in, 64, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(out, 20, MPI_BYTE, 1, 0, 20, MPI_BYTE, window);
    else
        MPI_Get(out, 50, MPI_BYTE, 0, 0, 50, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Bcast(out, 300, MPI_BYTE, 0, WORLD);
    MPI_Allreduce(out, in, 4000, MPI_BYTE, MPI_BOR, WORLD);
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 0, out, 60000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, in, 50000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void leave(void)
{
    exchange(1);
    if (rank == 1)
        exit(3);
    sleep(20);
}

static void report_alone(void)
{
    exchange(1);
    if (rank == 1)
        MPI_Pcontrol(3);
    exchange(1);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } corners[] = {
        { "truncate", truncate_receives },
        { "jump", jump_out },
        { "free", free_in_use },
        { "half", half_exchange },
        { "share", share_handles },
        { "poll", poll_in_turn },
        { "directions", move_both_ways },
        { "leave", leave },
        { "report", report_alone },
#if MPI_VERSION >= 4
        { "later", exchange_later },
        { "crosswise", start_crosswise },
#endif
    };
    const char *wanted = count > 1 ? words[1] : "";
    int given;
    MPI_Init_thread(&count, &words,
                    strcmp(wanted, "free") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &given);
    begin_truth();
    for (size_t i = 0; i < sizeof corners / sizeof *corners; i++)
        if (strcmp(wanted, corners[i].name) == 0)
            corners[i].run();
    return MPI_Finalize();
}
