/* What the selected ranks, threads and time spent in MPI: by rank, by call site and by size. */
#ifndef DB_QUERY_MPI_TOTALS_H
#define DB_QUERY_MPI_TOTALS_H

#include "common/arena.h"
#include "db/query/mpi/places.h"

struct mpi_series {
    uint64_t count, sum, least, most;
};

struct mpi_sum {
    struct mpi_series times; /* of calls */
    struct mpi_series sizes; /* of what they send, put, get, read or write */
    uint64_t bytes, received;
    uint64_t large; /* of those sizes, as many as MPIP's -m counted */
};

/* Some calls of one thread that were alike. */
struct mpi_total {
    uint32_t thread, call, context, offset;
    enum mpi_action action;
    uint64_t size_class, ranks_class; /* the latter is unknown in a time range */
    uint64_t messages;
    struct mpi_sum sum;
};

/* Needs mpi_job_check. */
void mpi_visit_totals(struct profile *profile,
                      void (*visit)(void *state, const struct mpi_total *total), void *state);

struct mpi_rank {
    uint32_t rank, thread; /* the one that initialised MPI */
    uint64_t app_time;     /* from MPI_Init to MPI_Finalize, MPI's own included */
    uint64_t sent;
    struct mpi_sum sum;
};

struct mpi_part {
    uint64_t key; /* a position among the ranks, or a class of sizes */
    uint64_t messages;
    struct mpi_sum sum;
};

struct mpi_site {
    uint32_t number; /* for mpi_frame_of */
    struct mpi_frame outermost;
    uint32_t context; /* of its costliest total */
    uint64_t context_time;
    enum mpi_action action; /* that its sizes are of */
    struct mpi_sum sum;
    struct mpi_part *ranks, *sizes; /* those that have any, in order */
    size_t rank_count, size_count;
};

struct mpi_summary {
    struct mpi_rank *ranks;
    size_t rank_count;
    struct mpi_site *sites; /* costliest first */
    size_t site_count;
    uint64_t app_time;
    struct mpi_sum sum;
};

/* The ranks alone, with nothing added up but their application time. Needs mpi_job_check. */
struct mpi_summary mpi_list_ranks(struct profile *profile, struct arena *arena);
struct mpi_summary mpi_summarise(struct profile *profile, struct mpi_places *places,
                                 struct arena *arena);

/* Its position in the summary, or else the count. */
size_t mpi_find_rank(const struct mpi_summary *summary, int64_t rank);

/* `more` must have been of at least one value, or be zeroed. */
void mpi_series_add(struct mpi_series *series, const struct mpi_series *more);

#endif
