/* Compiled by an MPI library's own compiler wrapper, to tell the runtime its constants. */
#include <mpi.h>
#include <stddef.h>

#include "measure/mpi/abi.h"

_Static_assert(sizeof(MPI_Status) <= LARGEST_STATUS, "the wrappers have room for a status");
_Static_assert(sizeof(MPI_Comm) == sizeof(MPI_Request) && sizeof(MPI_Comm) == sizeof(MPI_Datatype),
               "all handles have one size");

/* Without the sign, as an argument of that size arrives. */
static mpi_handle word(uintptr_t handle)
{
    return sizeof(MPI_Comm) == sizeof(uint32_t) ? (uint32_t)handle : handle;
}

void tview_describe_mpi(struct mpi_abi *abi)
{
    *abi = (struct mpi_abi){
        .handle_size = sizeof(MPI_Comm),
        .status_size = sizeof(MPI_Status),
        .source_offset = offsetof(MPI_Status, MPI_SOURCE),
        .tag_offset = offsetof(MPI_Status, MPI_TAG),
        .error_offset = offsetof(MPI_Status, MPI_ERROR),
        .truncated = MPI_ERR_TRUNCATE,
        .in_status = MPI_ERR_IN_STATUS,
        .proc_null = MPI_PROC_NULL,
        .root = MPI_ROOT,
        .cartesian = MPI_CART,
        .graph = MPI_GRAPH,
        .in_place = (uintptr_t)MPI_IN_PLACE,
        .status_ignore = (uintptr_t)MPI_STATUS_IGNORE,
        .statuses_ignore = (uintptr_t)MPI_STATUSES_IGNORE,
        .world = word((uintptr_t)MPI_COMM_WORLD),
        .comm_null = word((uintptr_t)MPI_COMM_NULL),
        .type_null = word((uintptr_t)MPI_DATATYPE_NULL),
        .byte = word((uintptr_t)MPI_BYTE),
        .no_op = word((uintptr_t)MPI_NO_OP),
    };
    int is_initialised;
    PMPI_Initialized(
        &is_initialised); /* or the linker would drop the library that names the file */
}
