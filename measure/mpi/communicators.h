/*
 * What is known of communicators and windows. Each gets an id that is the same on all its ranks
 * without any communication: from its parent's id and how many collective calls that had seen.
 * All of this is used under the collector's lock.
 */
#ifndef MEASURE_MPI_COMMUNICATORS_H
#define MEASURE_MPI_COMMUNICATORS_H

#include "measure/mpi/abi.h"
#include "measure/support/map.h"

enum { NO_PEER = -1 };

struct peer {
    struct link link;
    int world_rank;          /* NO_PEER outside this job */
    uint64_t sent, received; /* messages */
};

struct communicator {
    struct link link;
    mpi_handle handle;
    bool is_window, is_inter, is_described;
    unsigned users;
    uint64_t id;
    uint64_t collectives; /* so far */
    uint64_t freed_at;    /* an order, as requests have */
    int rank, size;
    int peer_count;   /* the size of the group that its ranks refer to */
    mpi_handle group; /* that one */
    struct map peers; /* by rank; only those that were used */
};

void communicators_start(void);
/* The one that had that handle when `order` was the latest, or NULL without memory. */
struct communicator *communicator_find(mpi_handle handle, bool is_window, uint64_t order);
/* For a handle that may be wrong: NULL unless it is of one that was created or used. */
struct communicator *communicator_known(mpi_handle handle);
/* A new one. `lineage` is 0 without a parent. One that is not ready cannot be asked anything yet.
 */
void communicator_add(mpi_handle handle, bool is_window, uint64_t lineage, bool is_ready);
void communicator_remove(mpi_handle handle, bool is_window);
/* In place of that: keeps it for the calls that other threads are in. */
void communicator_retire(mpi_handle handle, uint64_t order);
/* For a request, which may outlive the handle. Both accept NULL. */
void communicator_hold(struct communicator *communicator);
void communicator_release(struct communicator *communicator);
/* NULL for a rank that is none, and without memory. */
struct peer *communicator_peer(struct communicator *communicator, int rank);

#endif
