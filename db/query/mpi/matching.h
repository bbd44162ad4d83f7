/*
 * Finds each message's other end, and who waited for whom. MPI keeps the order of the messages that
 * have the same communicator, ranks and tag, so the nth send belongs to the nth receive that was
 * posted. It is of the whole run, whatever is selected.
 */
#ifndef DB_QUERY_MPI_MATCHING_H
#define DB_QUERY_MPI_MATCHING_H

#include "db/query/mpi/job.h"

enum wait_kind {
    LATE_SENDER,
    WAIT_AT_COLLECTIVE,
    LATE_CONTRIBUTOR,
    LATE_RECEIVER,
    NEVER_RETURNED,
    WAIT_KINDS
};

#define NO_LATE_THREAD UINT32_MAX

extern const char *const mpi_wait_names[WAIT_KINDS];

/* It begins when its call does. Rows are those of the job's events. */
struct mpi_wait {
    uint64_t call_row; /* the call's first */
    uint64_t time;
    uint32_t row; /* of the message that it waited for longest */
    enum wait_kind kind : 8;
    bool is_doubtful; /* it is one only if the clocks are a little off */
    uint32_t late_thread;
    /* For a late contributor: the first part, in which none had come, and who then came. */
    uint32_t first_thread;
    uint64_t first_time;
};

struct mpi_matching {
    uint32_t *partners;     /* by row: a row plus one, or 0 */
    struct mpi_wait *waits; /* in order of their rows; at most one for a call */
    size_t wait_count;
    uint64_t early_count,
        earliest; /* messages that seem to arrive before they are sent; by how long */
};

/* Needs mpi_job_check. NULL if the work was cancelled. */
const struct mpi_matching *mpi_matching_of(struct mpi_job *job);
void mpi_matching_free(struct mpi_matching *matching);

/* NULL if the call with that first row did not wait. */
const struct mpi_wait *mpi_wait_of(const struct mpi_matching *matching, uint64_t call_row);

#endif
