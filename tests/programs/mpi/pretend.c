/*
 * A library in front of MPICH. Its few ranks pose as ranks 0, 1000, 2000 and so on of a job of
 * 4096, and their messages go nowhere.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 4096, SPACING = 1000 };

/* The collector takes whichever library has this for the MPI library. */
int PMPI_Type_size_x(MPI_Datatype datatype, MPI_Count *size)
{
    return PMPI_Type_size_c(datatype, size);
}

int PMPI_Comm_size(MPI_Comm comm, int *size)
{
    (void)comm;
    *size = RANKS;
    return MPI_SUCCESS;
}

int PMPI_Comm_rank(MPI_Comm comm, int *rank)
{
    const char *real = getenv("PMI_RANK");
    (void)comm;
    *rank = real ? SPACING * (int)strtol(real, NULL, 10) : 0;
    return MPI_SUCCESS;
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    (void)buf, (void)count, (void)datatype, (void)dest, (void)tag, (void)comm;
    return MPI_SUCCESS;
}

int PMPI_Group_size(MPI_Group group, int *size)
{
    (void)group;
    *size = RANKS;
    return MPI_SUCCESS;
}

int PMPI_Group_translate_ranks(MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
                               int ranks2[])
{
    (void)group1, (void)group2;
    memcpy(ranks2, ranks1, (size_t)n * sizeof *ranks1);
    return MPI_SUCCESS;
}
