/* The library in LD_PRELOAD without `measure`, as mpiP is used. */
#ifndef MEASURE_MPI_ALONE_H
#define MEASURE_MPI_ALONE_H

#include <stdbool.h>

/* Once MPI is initialised: makes a run and starts mpip, unless `measure` has been at work. */
void alone_begin(bool is_known, int rank, int size);
bool alone_is_so(void);

#endif
