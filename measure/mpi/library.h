/* The MPI library that the program has loaded, at its start or later. */
#ifndef MEASURE_MPI_LIBRARY_H
#define MEASURE_MPI_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "measure/mpi/abi.h"

/* clang-format off */
#define LIBRARY_HELPERS(X)                                                                         \
    X(Comm_rank, mpi_handle, int *) X(Comm_size, mpi_handle, int *)                                \
    X(Comm_test_inter, mpi_handle, int *) X(Comm_group, mpi_handle, mpi_handle *)                  \
    X(Comm_remote_group, mpi_handle, mpi_handle *) X(Win_get_group, mpi_handle, mpi_handle *)      \
    X(Group_size, mpi_handle, int *) X(Group_rank, mpi_handle, int *) X(Group_free, mpi_handle *)  \
    X(Group_translate_ranks, mpi_handle, int, const int *, mpi_handle, int *)                      \
    X(Type_size_x, mpi_handle, int64_t *) X(Get_elements_x, const void *, mpi_handle, int64_t *)   \
    X(Test_cancelled, const void *, int *) X(Topo_test, mpi_handle, int *)                         \
    X(Cartdim_get, mpi_handle, int *) X(Cart_shift, mpi_handle, int, int, int *, int *)            \
    X(Graph_neighbors_count, mpi_handle, int, int *)                                               \
    X(Dist_graph_neighbors_count, mpi_handle, int *, int *, int *) X(Error_class, int, int *)

/* Valid after library_describe. The functions are the library's own PMPI_ ones. */
extern struct mpi_library {
    struct mpi_abi abi;
#define X(name, ...) int (*name)(__VA_ARGS__);
    LIBRARY_HELPERS(X)
#undef X
} mpi;
/* clang-format on */

/* libc's own, which the wrapper of dlsym stands in front of. */
void *(*library_dlsym(void))(void *, const char *);
/* Says that the program has looked up an MPI function in this library. */
void library_suggest(void *handle);
/* The function that code at `caller` would have reached by this name, or NULL. */
void *library_next(const char *name, const void *caller);
/* Once MPI is initialised. False if the library is of no known kind. */
bool library_describe(const void *caller);

static inline bool library_is_mpi_name(const char *name)
{
    const char *rest = name + (*name == 'P');
    return rest[0] == 'M' && rest[1] == 'P' && rest[2] == 'I' && rest[3] == '_';
}

static inline mpi_handle handle_of(long argument)
{
    return mpi.abi.handle_size == sizeof(uint32_t) ? (uint32_t)argument : (mpi_handle)argument;
}

static inline mpi_handle handle_at(const void *array, size_t index)
{
    return mpi.abi.handle_size == sizeof(uint32_t) ? ((const uint32_t *)array)[index]
                                                   : ((const mpi_handle *)array)[index];
}

static inline int status_field(const void *status, unsigned offset)
{
    int field;
    memcpy(&field, (const char *)status + offset, sizeof field);
    return field;
}

#endif
