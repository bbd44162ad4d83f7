/* Collective operations of known size, on four ranks. What MPI does not read is left invalid. */
#include "truth.h"

#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL

static int out[256], in[256];
static const int rising[] = { 1, 2, 3, 4 }, places[] = { 0, 16, 32, 48 };

static void rooted(void)
{
    const int is_root = rank == 1, own = 4 * (rank + 1);
    CALL(20, is_root ? 0 : 20, Bcast, out, 5, MPI_INT, 1, WORLD);
    CALL(24, is_root ? 24 : 0, Reduce, is_root ? MPI_IN_PLACE : out, in, 6, MPI_INT, MPI_SUM, 1,
         WORLD);
    CALL(8, is_root ? 32 : 0, Gather, is_root ? MPI_IN_PLACE : out, is_root ? 0 : 2,
         is_root ? NO_TYPE : MPI_INT, in, 2, is_root ? MPI_INT : NO_TYPE, 1, WORLD);
    CALL(own, is_root ? 40 : 0, Gatherv, out, rank + 1, MPI_INT, in, is_root ? rising : NULL,
         is_root ? places : NULL, MPI_INT, 1, WORLD);
    CALL(12, 12, Scatter, out, is_root ? 3 : 0, is_root ? MPI_INT : NO_TYPE, in, 3, MPI_INT, 1,
         WORLD);
    CALL(is_root ? 40 : own, own, Scatterv, out, is_root ? rising : NULL, is_root ? places : NULL,
         MPI_INT, in, rank + 1, MPI_INT, 1, WORLD);
}

static void among_all(void)
{
    const int mine[] = { rank + 1, rank + 1, rank + 1, rank + 1 }, ones[] = { 1, 1, 1, 1 };
    const int own = 4 * (rank + 1);
    const MPI_Datatype types[] = { MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE };
    const MPI_Datatype same[] = { types[rank], types[rank], types[rank], types[rank] };
    in[0] = rank;
    CALL(28, 28, Allreduce, MPI_IN_PLACE, in, 7, MPI_INT, MPI_SUM, WORLD);
    REQUIRE(in[0] == 6);
    CALL(4, 4, Scan, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    CALL(8, 32, Allgather, MPI_IN_PLACE, 0, NO_TYPE, in, 2, MPI_INT, WORLD);
    CALL(own, 40, Allgatherv, MPI_IN_PLACE, 0, NO_TYPE, in, rising, places, MPI_INT, WORLD);
    CALL(12, 48, Alltoall, out, 3, MPI_INT, in, 3, MPI_INT, WORLD);
    CALL(40, 4 * own, Alltoallv, out, rising, places, MPI_INT, in, mine, places, MPI_INT, WORLD);
    CALL(15, 4 << rank, Alltoallw, out, ones, places, types, in, ones, places, same, WORLD);
    CALL(40, own, Reduce_scatter, out, in, rising, MPI_INT, MPI_SUM, WORLD);
    CALL(8, 8, Reduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

static void started(void)
{
    MPI_Request requests[3];
    MPI_Comm copy;
    PLAIN(Ibarrier, WORLD, &requests[0]);
    CALL(36, 36, Iallreduce, out, in, 9, MPI_INT, MPI_MAX, WORLD, &requests[1]);
    PLAIN(Comm_idup, WORLD, &copy, &requests[2]);
    PLAIN(Waitall, 3, requests, MPI_STATUSES_IGNORE);
    PLAIN(Barrier, copy);
    PLAIN(Comm_free, &copy);
#if MPI_VERSION >= 4
    CALL(44, 44, Allreduce_c, out, in, 11, MPI_INT, MPI_MAX, WORLD);
    PLAIN(Allreduce_init, out, in, 2, MPI_INT, MPI_MAX, WORLD, MPI_INFO_NULL, requests);
    for (int i = 0; i < 2; i++) {
        CALL(8, 8, Start, requests);
        PLAIN(Wait, requests, MPI_STATUS_IGNORE);
    }
    PLAIN(Request_free, requests);
#endif
}

static void neighbours(void)
{
    const int count = 1 + (rank % 3 != 0), threes[] = { 3, 3 }, next = (rank + 1) % ranks,
              previous = (rank + 3) % ranks;
    MPI_Comm line, ring;
    PLAIN(Cart_create, WORLD, 1, &ranks, (int[]){ 0 }, 0, &line);
    CALL(8, 8 * count, Neighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, line);
    CALL(12 * count, 12 * count, Neighbor_alltoallv, out, threes, places, MPI_INT, in, threes,
         places, MPI_INT, line);
    PLAIN(Dist_graph_create_adjacent, WORLD, 1, &previous, rising, 1, &next, rising, MPI_INFO_NULL,
          0, &ring);
    CALL(20, 20, Neighbor_alltoall, out, 5, MPI_INT, in, 5, MPI_INT, ring);
    PLAIN(Comm_free, &line);
    PLAIN(Comm_free, &ring);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    begin_truth();
    REQUIRE(ranks == 4);
    rooted();
    among_all();
    started();
    neighbours();
    return MPI_Finalize();
}
