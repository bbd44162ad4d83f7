/*
 * Every MPI function that is wrapped. To add one, give its name, its kind and a letter for each of
 * its arguments up to the last that matters:
 *
 *   s n y  the buffer, count and type that are sent      N Y  arrays of counts and types
 *   r m z  likewise, received                            M Z
 *   d t    destination and tag                           o u  source and tag
 *   c w    communicator, window                          R    root
 *   C W    pointer to a new one, or to one to be freed   e    pointer to a message
 *   q Q    pointer to a request, array of k of them      S    status or statuses
 *   f i I  pointer to a flag, an index, indices (then i is their count)
 *   p      partitions                                    x    operation
 *   T      pointer to a type to be freed
 *
 * With `q`, a call only starts what it does. A `!` at the end makes its request persistent.
 */
#ifndef MEASURE_MPI_CALLS_H
#define MEASURE_MPI_CALLS_H

#include <stdbool.h>
#include <stdint.h>

enum call_kind {
    /* Never counted. */
    CALL_INIT,
    CALL_FINALIZE,
    CALL_PCONTROL,
    CALL_FREE_TYPE,

    CALL_PLAIN,
    CALL_MESSAGES, /* sends if it has `d`, and receives if it has `o` or `e` */
    CALL_PROBE,
    CALL_START,
    CALL_COMPLETE,
    CALL_CANCEL,
    CALL_FORGET,
    CALL_PUT,
    CALL_GET,
    CALL_FILE,
    CALL_CREATE,       /* by all ranks of `c` */
    CALL_GATHER_GROUP, /* makes a communicator in another way */
    CALL_FREE,

    CALL_BARRIER,
    CALL_BCAST,
    CALL_REDUCE,
    CALL_ALLREDUCE,
    CALL_SCAN,
    CALL_GATHER,
    CALL_SCATTER,
    CALL_ALLGATHER,
    CALL_ALLTOALL,
    CALL_REDUCE_SCATTER,
    CALL_NEIGHBOUR_ALLGATHER,
    CALL_NEIGHBOUR_ALLTOALL,
};

/* clang-format off */

/* A function, and MPI 4's form of it with 64-bit counts. */
#define MPI_COUNTED(X, name, kind, letters) X(name, kind, letters, false) X(name##_c, kind, letters, true)
#define MPI_SINGLE(X, name, kind, letters) X(name, kind, letters, false)

/* Blocking, non-blocking and persistent. */
#define MPI_SEND(X, name, started)                                                                 \
    MPI_COUNTED(X, name, MESSAGES, "snydtc") MPI_COUNTED(X, started, MESSAGES, "snydtcq")          \
    MPI_COUNTED(X, name##_init, MESSAGES, "snydtcq!")
#define MPI_COLLECTIVE(X, name, started, kind, letters)                                            \
    MPI_COUNTED(X, name, kind, letters) MPI_COUNTED(X, started, kind, letters "q")                 \
    MPI_COUNTED(X, name##_init, kind, letters "-q!")
/* At the file pointer, collective, at the shared pointer, and at an offset. */
#define MPI_TRANSFER(X, verb)                                                                      \
    MPI_COUNTED(X, File_##verb, FILE, "-sny") MPI_COUNTED(X, File_##verb##_all, FILE, "-sny")      \
    MPI_COUNTED(X, File_##verb##_shared, FILE, "-sny")                                             \
    MPI_COUNTED(X, File_##verb##_at, FILE, "--sny") MPI_COUNTED(X, File_##verb##_at_all, FILE, "--sny")
#define MPI_SPLIT_TRANSFER(X, name, letters)                                                       \
    MPI_COUNTED(X, name##_begin, FILE, letters) MPI_SINGLE(X, name##_end, PLAIN, "")
#define MPI_UNREAD(X, name) MPI_SINGLE(X, name, PLAIN, "")

#define MPI_CALLS(X)                                                                               \
    MPI_SINGLE(X, Init, INIT, "") MPI_SINGLE(X, Init_thread, INIT, "")                             \
    MPI_SINGLE(X, Finalize, FINALIZE, "") MPI_SINGLE(X, Pcontrol, PCONTROL, "")                    \
    MPI_SINGLE(X, Type_free, FREE_TYPE, "T") MPI_UNREAD(X, Abort)                                  \
                                                                                                   \
    MPI_SEND(X, Send, Isend) MPI_SEND(X, Bsend, Ibsend)                                            \
    MPI_SEND(X, Ssend, Issend) MPI_SEND(X, Rsend, Irsend)                                          \
    MPI_COUNTED(X, Recv, MESSAGES, "rmzoucS") MPI_COUNTED(X, Irecv, MESSAGES, "rmzoucq")           \
    MPI_COUNTED(X, Recv_init, MESSAGES, "rmzoucq!")                                                \
    MPI_COUNTED(X, Sendrecv, MESSAGES, "snydtrmzoucS")                                             \
    MPI_COUNTED(X, Isendrecv, MESSAGES, "snydtrmzoucq")                                            \
    MPI_COUNTED(X, Sendrecv_replace, MESSAGES, "snydtoucS")                                        \
    MPI_COUNTED(X, Isendrecv_replace, MESSAGES, "snydtoucq")                                       \
    MPI_COUNTED(X, Mrecv, MESSAGES, "rmzeS") MPI_COUNTED(X, Imrecv, MESSAGES, "rmzeq")             \
    X(Psend_init, MESSAGES, "spnydtc-q!", true) X(Precv_init, MESSAGES, "rpmzouc-q!", true)        \
    MPI_UNREAD(X, Pready) MPI_UNREAD(X, Pready_range) MPI_UNREAD(X, Pready_list)                   \
    MPI_SINGLE(X, Parrived, PLAIN, "--f")                                                          \
    MPI_UNREAD(X, Buffer_attach) MPI_UNREAD(X, Buffer_detach)                                      \
    MPI_SINGLE(X, Probe, PROBE, "oucS") MPI_SINGLE(X, Iprobe, PROBE, "oucfS")                      \
    MPI_SINGLE(X, Mprobe, PROBE, "ouceS") MPI_SINGLE(X, Improbe, PROBE, "oucfeS")                  \
    MPI_SINGLE(X, Start, START, "q") MPI_SINGLE(X, Startall, START, "kQ")                          \
    MPI_SINGLE(X, Wait, COMPLETE, "qS") MPI_SINGLE(X, Test, COMPLETE, "qfS")                       \
    MPI_SINGLE(X, Waitall, COMPLETE, "kQS") MPI_SINGLE(X, Testall, COMPLETE, "kQfS")               \
    MPI_SINGLE(X, Waitany, COMPLETE, "kQiS") MPI_SINGLE(X, Testany, COMPLETE, "kQifS")             \
    MPI_SINGLE(X, Waitsome, COMPLETE, "kQiIS") MPI_SINGLE(X, Testsome, COMPLETE, "kQiIS")          \
    MPI_SINGLE(X, Cancel, CANCEL, "q") MPI_SINGLE(X, Request_free, FORGET, "q")                    \
    MPI_SINGLE(X, Request_get_status, PLAIN, "-f") MPI_UNREAD(X, Pack) MPI_UNREAD(X, Unpack)       \
                                                                                                   \
    MPI_SINGLE(X, Barrier, BARRIER, "c") MPI_SINGLE(X, Ibarrier, BARRIER, "cq")                    \
    MPI_SINGLE(X, Barrier_init, BARRIER, "c-q!")                                                   \
    MPI_COLLECTIVE(X, Bcast, Ibcast, BCAST, "snyRc")                                               \
    MPI_COLLECTIVE(X, Reduce, Ireduce, REDUCE, "srny-Rc")                                          \
    MPI_COLLECTIVE(X, Allreduce, Iallreduce, ALLREDUCE, "srny-c")                                  \
    MPI_COLLECTIVE(X, Scan, Iscan, SCAN, "srny-c")                                                 \
    MPI_COLLECTIVE(X, Exscan, Iexscan, SCAN, "srny-c")                                             \
    MPI_COLLECTIVE(X, Gather, Igather, GATHER, "snyrmzRc")                                         \
    MPI_COLLECTIVE(X, Gatherv, Igatherv, GATHER, "snyrM-zRc")                                      \
    MPI_COLLECTIVE(X, Scatter, Iscatter, SCATTER, "snyrmzRc")                                      \
    MPI_COLLECTIVE(X, Scatterv, Iscatterv, SCATTER, "sN-yrmzRc")                                   \
    MPI_COLLECTIVE(X, Allgather, Iallgather, ALLGATHER, "snyrmzc")                                 \
    MPI_COLLECTIVE(X, Allgatherv, Iallgatherv, ALLGATHER, "snyrM-zc")                              \
    MPI_COLLECTIVE(X, Alltoall, Ialltoall, ALLTOALL, "snyrmzc")                                    \
    MPI_COLLECTIVE(X, Alltoallv, Ialltoallv, ALLTOALL, "sN-yrM-zc")                                \
    MPI_COLLECTIVE(X, Alltoallw, Ialltoallw, ALLTOALL, "sN-YrM-Zc")                                \
    MPI_COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER, "srMz-c")                   \
    MPI_COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER, "srmz-c")       \
    MPI_COLLECTIVE(X, Neighbor_allgather, Ineighbor_allgather, NEIGHBOUR_ALLGATHER, "snyrmzc")     \
    MPI_COLLECTIVE(X, Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOUR_ALLGATHER, "snyrM-zc")  \
    MPI_COLLECTIVE(X, Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOUR_ALLTOALL, "snyrmzc")        \
    MPI_COLLECTIVE(X, Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOUR_ALLTOALL, "sN-yrM-zc")    \
    MPI_COLLECTIVE(X, Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOUR_ALLTOALL, "sN-YrM-Zc")    \
                                                                                                   \
    MPI_COUNTED(X, Put, PUT, "snyd---w") MPI_COUNTED(X, Rput, PUT, "snyd---wq")                    \
    MPI_COUNTED(X, Get, GET, "snyd---w") MPI_COUNTED(X, Rget, GET, "snyd---wq")                    \
    MPI_COUNTED(X, Accumulate, PUT, "---d-nyxw") MPI_COUNTED(X, Raccumulate, PUT, "---d-nyxwq")    \
    MPI_COUNTED(X, Get_accumulate, PUT, "---r--d-nyxw")                                            \
    MPI_COUNTED(X, Rget_accumulate, PUT, "---r--d-nyxwq")                                          \
    MPI_SINGLE(X, Fetch_and_op, PUT, "-ryd-xw") MPI_SINGLE(X, Compare_and_swap, PUT, "--ryd-w")    \
    MPI_COUNTED(X, Win_create, CREATE, "----cW") MPI_COUNTED(X, Win_allocate, CREATE, "---c-W")    \
    MPI_COUNTED(X, Win_allocate_shared, CREATE, "---c-W")                                          \
    MPI_SINGLE(X, Win_create_dynamic, CREATE, "-cW") MPI_SINGLE(X, Win_free, FREE, "W")            \
    MPI_SINGLE(X, Win_fence, BARRIER, "-w") MPI_UNREAD(X, Win_attach) MPI_UNREAD(X, Win_detach)    \
    MPI_UNREAD(X, Win_start) MPI_UNREAD(X, Win_complete) MPI_UNREAD(X, Win_post)                   \
    MPI_UNREAD(X, Win_wait) MPI_SINGLE(X, Win_test, PLAIN, "-f") MPI_UNREAD(X, Win_sync)           \
    MPI_UNREAD(X, Win_lock) MPI_UNREAD(X, Win_unlock) MPI_UNREAD(X, Win_lock_all)                  \
    MPI_UNREAD(X, Win_unlock_all) MPI_UNREAD(X, Win_flush) MPI_UNREAD(X, Win_flush_all)            \
    MPI_UNREAD(X, Win_flush_local) MPI_UNREAD(X, Win_flush_local_all)                              \
                                                                                                   \
    MPI_TRANSFER(X, read) MPI_TRANSFER(X, write) MPI_TRANSFER(X, iread) MPI_TRANSFER(X, iwrite)    \
    MPI_COUNTED(X, File_read_ordered, FILE, "-sny")                                                \
    MPI_COUNTED(X, File_write_ordered, FILE, "-sny")                                               \
    MPI_SPLIT_TRANSFER(X, File_read_all, "-sny") MPI_SPLIT_TRANSFER(X, File_write_all, "-sny")     \
    MPI_SPLIT_TRANSFER(X, File_read_ordered, "-sny")                                               \
    MPI_SPLIT_TRANSFER(X, File_write_ordered, "-sny")                                              \
    MPI_SPLIT_TRANSFER(X, File_read_at_all, "--sny")                                               \
    MPI_SPLIT_TRANSFER(X, File_write_at_all, "--sny")                                              \
    MPI_UNREAD(X, File_open) MPI_UNREAD(X, File_close) MPI_UNREAD(X, File_delete)                  \
    MPI_UNREAD(X, File_sync) MPI_UNREAD(X, File_seek) MPI_UNREAD(X, File_seek_shared)              \
    MPI_UNREAD(X, File_set_view) MPI_UNREAD(X, File_set_size) MPI_UNREAD(X, File_get_size)         \
    MPI_UNREAD(X, File_preallocate) MPI_UNREAD(X, File_set_info)                                   \
    MPI_UNREAD(X, File_set_atomicity) MPI_UNREAD(X, File_get_position_shared)                      \
                                                                                                   \
    MPI_SINGLE(X, Comm_dup, CREATE, "cC") MPI_SINGLE(X, Comm_dup_with_info, CREATE, "c-C")         \
    MPI_SINGLE(X, Comm_idup, CREATE, "cCq") MPI_SINGLE(X, Comm_idup_with_info, CREATE, "c-Cq")     \
    MPI_SINGLE(X, Comm_split, CREATE, "c--C") MPI_SINGLE(X, Comm_split_type, CREATE, "c---C")      \
    MPI_SINGLE(X, Comm_create, CREATE, "c-C") MPI_SINGLE(X, Intercomm_merge, CREATE, "c-C")        \
    MPI_SINGLE(X, Cart_create, CREATE, "c----C") MPI_SINGLE(X, Cart_sub, CREATE, "c-C")            \
    MPI_SINGLE(X, Graph_create, CREATE, "c----C")                                                  \
    MPI_SINGLE(X, Dist_graph_create, CREATE, "c-------C")                                          \
    MPI_SINGLE(X, Dist_graph_create_adjacent, CREATE, "c--------C")                                \
    MPI_SINGLE(X, Comm_create_group, GATHER_GROUP, "---C")                                         \
    MPI_SINGLE(X, Intercomm_create, GATHER_GROUP, "-----C")                                        \
    MPI_SINGLE(X, Comm_accept, GATHER_GROUP, "----C")                                              \
    MPI_SINGLE(X, Comm_connect, GATHER_GROUP, "----C")                                             \
    MPI_SINGLE(X, Comm_spawn, GATHER_GROUP, "------C")                                             \
    MPI_SINGLE(X, Comm_spawn_multiple, GATHER_GROUP, "-------C")                                   \
    MPI_SINGLE(X, Comm_free, FREE, "C") MPI_SINGLE(X, Comm_disconnect, FREE, "C")

enum {
#define X(name, kind, letters, is_large) CALL_NUMBER_##name,
    MPI_CALLS(X)
#undef X
    CALL_COUNT,
    MOST_ARGUMENTS = 13,
};

/* clang-format on */

struct call_type {
    const char *name, *letters;
    enum call_kind kind;
    bool is_large;
};

extern const struct call_type call_types[CALL_COUNT];

#endif
