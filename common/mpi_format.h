/* The tables that the MPI collectors declare, as the views read them. docs/mpi.md explains them. */
#ifndef COMMON_MPI_FORMAT_H
#define COMMON_MPI_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define MPI_TOTALS_TABLE "mpi-totals"
#define MPI_PEERS_TABLE "mpi-peers"
#define MPI_SPANS_TABLE "mpi-spans"
#define MPI_EVENTS_TABLE "mpi-events"
#define MPI_UNFINISHED_TABLE "mpi-unfinished"

/* What a call does with one message. A table has its name. */
enum mpi_action {
    ACTION_NONE,
    ACTION_SEND,
    ACTION_RECEIVE,
    ACTION_PROBE,
    ACTION_PUT,
    ACTION_GET,
    ACTION_FILE,
    /* The rest are collective. */
    ACTION_BARRIER,
    ACTION_ALL_TO_ALL,
    ACTION_ONE_TO_ALL,
    ACTION_ALL_TO_ONE,
    ACTION_SCAN,
    ACTION_NEIGHBOURS,
    ACTION_COUNT,
};

/* A blocking call does the whole of it, unless it never returns. */
enum mpi_stage {
    STAGE_WHOLE,
    STAGE_START,
    STAGE_END,
    STAGE_CANCELLED,
    STAGE_UNFINISHED,
    STAGE_COUNT
};

extern const char *const mpi_action_names[ACTION_COUNT];
extern const char *const mpi_stage_names[STAGE_COUNT];

/* Is this the call to which the message's bytes count? */
static inline bool mpi_carries_data(enum mpi_action action, enum mpi_stage stage)
{
    return action != ACTION_NONE && action != ACTION_PROBE &&
           (stage == STAGE_WHOLE || stage == (action == ACTION_RECEIVE ? STAGE_END : STAGE_START));
}

/* The least size of its class: 0 to 7, 8 to 15, 16 to 31, and so on. */
static inline uint64_t mpi_size_class(uint64_t size)
{
    return size < 8 ? 0 : UINT64_C(1) << (63 - __builtin_clzll(size));
}

static inline uint64_t mpi_size_class_end(uint64_t size_class)
{
    return size_class ? 2 * size_class - 1 : 7;
}

/* Is the module one through which Fortran or C++ reaches MPI's C functions? */
bool mpi_is_binding(const char *module_name);

enum {
    TOTAL_CALL,
    TOTAL_SITE,
    TOTAL_OFFSET,
    TOTAL_ACTION,
    TOTAL_SIZE_CLASS,
    TOTAL_RANKS_CLASS,
    TOTAL_CALLS,
    TOTAL_TIME,
    TOTAL_LEAST_TIME,
    TOTAL_MOST_TIME,
    TOTAL_MESSAGES,
    TOTAL_BYTES,
    TOTAL_RECEIVED,
    TOTAL_LEAST_SIZE,
    TOTAL_MOST_SIZE,
    TOTAL_LARGE,
    TOTAL_FIELDS,
};

enum {
    PEER_CALL,
    PEER_SITE,
    PEER_OFFSET,
    PEER_ACTION,
    PEER_RANK,
    PEER_MESSAGES,
    PEER_BYTES,
    PEER_TIME,
    PEER_FIELDS
};

enum { SPAN_BEGIN, SPAN_END, SPAN_TIME, SPAN_RANKS, SPAN_FLAGS, SPAN_DEPTH, SPAN_FIELDS };

/* An unfinished call has the first of these too. */
enum {
    EVENT_CALL,
    EVENT_SITE,
    EVENT_OFFSET,
    EVENT_BEGIN,
    EVENT_END,
    EVENT_TIME,
    EVENT_CALLS,
    UNFINISHED_FIELDS,
    EVENT_BYTES = UNFINISHED_FIELDS,
    EVENT_RECEIVED,
    EVENT_ACTION,
    EVENT_STAGE,
    EVENT_PLAIN_FIELDS, /* the rest are mpit's */
    EVENT_PEER = EVENT_PLAIN_FIELDS,
    EVENT_TAG,
    EVENT_COMMUNICATOR,
    EVENT_RANKS,
    EVENT_ORDER,
    EVENT_FIELDS,
};

#endif
