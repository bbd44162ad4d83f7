/* How many bytes a call's arguments stand for. Only for a call that has succeeded. */
#ifndef MEASURE_MPI_SIZES_H
#define MEASURE_MPI_SIZES_H

#include "measure/mpi/call.h"

enum side { SENT, RECEIVED };

/* The count times the size of the type, or the `index`th of arrays of them. */
uint64_t sizes_block(const struct call *call, enum side side, int index);
/* Sets `action`, `bytes`, `received`, `peer`, `is_root` and `is_sure`. */
void sizes_of_collective(const struct call *call, struct message *message);
/* Keeps the size of a type that is about to be freed, for the calls that began before `order`. */
void sizes_retire_type(mpi_handle type, uint64_t order);

#endif
