/*
 * What differs between MPI libraries. The wrappers are built without any mpi.h: they take handles
 * as machine words and constants from here. library.c knows those of Open MPI and of MPICH and its
 * kin. For any other, `configure` compiles adapter.c with that library's own compiler wrapper.
 */
#ifndef MEASURE_MPI_ABI_H
#define MEASURE_MPI_ABI_H

#include <stdint.h>

typedef uintptr_t mpi_handle;

enum { LARGEST_STATUS = 64 };

struct mpi_abi {
    unsigned handle_size, status_size;
    unsigned source_offset, tag_offset, error_offset; /* in a status */
    int proc_null, root;
    int cartesian, graph;
    int truncated, in_status; /* classes of errors */
    uintptr_t in_place, status_ignore, statuses_ignore;
    mpi_handle world, comm_null, type_null, byte, no_op;
};

/* An adapter is named after the library that it was linked with: ADAPTER_PREFIX and its soname. */
#define ADAPTER_PREFIX "abi-"
#define ADAPTER_FUNCTION "tview_describe_mpi"
void tview_describe_mpi(struct mpi_abi *abi);

#endif
