/* Finds the call path of an MPI call, without a system call unless the path is new. */
#ifndef MEASURE_MPI_SITES_H
#define MEASURE_MPI_SITES_H

#include "measure/mpi/call.h"

/* `depth` counts frames outside MPI's language bindings; 0 means all. NULL on failure. */
const struct site *sites_find(const struct call *call, const struct arch_entry *entry,
                              unsigned depth);

#endif
