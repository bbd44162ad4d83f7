/* For pretend.c. Each rank sends `to + 1` bytes to every rank, and 3000 sends 77 some more. */
#include <mpi.h>
#include <stddef.h>

int main(int count, char **words)
{
    int rank, size;
    MPI_Init(&count, &words);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int to = 0; to < size; to++)
        MPI_Send(NULL, to + 1, MPI_BYTE, to, 0, MPI_COMM_WORLD); /* all */
    if (rank == 3000)
        MPI_Send(NULL, 5000000, MPI_BYTE, 77, 0, MPI_COMM_WORLD); /* more */
    return MPI_Finalize();
}
