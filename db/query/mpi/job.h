/* The tables of the MPI collectors, unfiltered: what all MPI views read. */
#ifndef DB_QUERY_MPI_JOB_H
#define DB_QUERY_MPI_JOB_H

#include "common/mpi_format.h"
#include "db/query/collected.h"

struct mpi_job {
    struct database *db;
    struct table_cells totals, peers, spans, events, unfinished; /* without rows if there is none */
    bool has_messages;                                           /* its events are mpit's */
    const char *fault;   /* why the tables cannot be used, or NULL */
    int32_t *ranks;      /* by thread */
    uint32_t size;       /* the ranks that were launched */
    uint32_t measured;   /* and those that have data */
    bool has_twin_ranks; /* several jobs were added up */

    /* Private. */
    uint32_t actions[ACTION_COUNT], stages[STAGE_COUNT]; /* their strings, once they were met */
    struct mpi_matching *matching;
};

/* It lasts as long as the profile that was opened. */
struct mpi_job *mpi_job_of(struct profile *profile);
void mpi_job_free(struct mpi_job *job);

enum mpi_need { NEEDS_TOTALS, NEEDS_PEERS, NEEDS_MESSAGES };

/* False if the data cannot answer for the profile's selection. */
bool mpi_job_check(struct profile *profile, enum mpi_need need, struct error *err);

enum mpi_action mpi_action_of(struct mpi_job *job, uint64_t string);

/* A row of the events. Without messages, the fields from `peer` on are zero. */
struct mpi_event {
    uint32_t thread, call, context, offset; /* the call is a string; "" in a pause */
    uint64_t begin, end, time, calls, bytes, received;
    enum mpi_action action;
    enum mpi_stage stage;
    uint64_t peer_plus_one, tag_plus_one, communicator, order;
};

struct mpi_event mpi_event_at(struct mpi_job *job, uint64_t row);

static inline uint64_t mpi_event_field(struct mpi_job *job, uint64_t row, size_t field)
{
    return database_cell(job->db, &job->events, row, field);
}

/* The row after the last of the call that `row` is in. A call has a row for each of its messages.
 */
uint64_t mpi_call_end(struct mpi_job *job, uint64_t row);

/* The first of a thread's events that ends at `from` or later, up to the thread's last. */
struct range mpi_events_from(struct mpi_job *job, uint32_t thread, uint64_t from);

#endif
