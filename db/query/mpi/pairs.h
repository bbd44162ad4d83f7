/*
 * Point-to-point and one-sided traffic between ranks. A message is counted by its sender, or by its
 * receiver if the sender is not measured or not selected. The time is that of both.
 */
#ifndef DB_QUERY_MPI_PAIRS_H
#define DB_QUERY_MPI_PAIRS_H

#include "db/query/mpi/totals.h"

enum mpi_quantity { OF_BYTES, OF_MESSAGES, OF_TIME, MPI_QUANTITIES };

struct mpi_pair {
    uint64_t key; /* to sort by */
    uint32_t source, destination;
    uint64_t amounts[MPI_QUANTITIES];
    uint64_t source_time; /* the part of the time that the source spent */
};

/* By source and then destination. Needs mpi_job_check. The caller frees them. */
struct mpi_pair *mpi_pairs(struct profile *profile, size_t *count);

/*
 * Adds up the pairs of a block in a grid of `step` by `step` ranks, row after row. The caller frees
 * the result.
 */
struct mpi_pair *mpi_pairs_grid(const struct mpi_pair *pairs, size_t count,
                                const struct pair_block *block, uint32_t step, size_t rows,
                                size_t columns);
/* The cell of that grid with the most of a quantity, named by its first ranks; zeroed if none has.
 */
struct mpi_pair mpi_pairs_hottest(const struct mpi_pair *pairs, size_t count,
                                  const struct pair_block *block, uint32_t step,
                                  enum mpi_quantity quantity);

#endif
