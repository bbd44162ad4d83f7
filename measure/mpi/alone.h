/* The library in LD_PRELOAD without `measure`, as mpiP is used; and mpiP's report files. */
#ifndef MEASURE_MPI_ALONE_H
#define MEASURE_MPI_ALONE_H

#include "common/mpip_flags.h"

/* Once MPI is initialised: makes a run and starts mpip, unless `measure` has been at work. */
void alone_begin(bool is_known, int rank, int size);
bool alone_is_so(void);
/* Has `db` write the next report. `style` is added to the flags. */
void alone_report(const struct mpip_flags *flags, const char *style);

#endif
