/*
 * mpiP's report files, which `db` writes. For one in the middle of a run no rank waits for another:
 * each copies its log into a hidden folder of the run, and the last to do so reports on the copies.
 */
#ifndef MEASURE_MPI_REPORTS_H
#define MEASURE_MPI_REPORTS_H

#include "common/mpip_flags.h"
#include "measure/runtime/thread.h"

/* Under the collector's lock: adds this rank's copy for its next report. */
void reports_contribute(struct thread *thread, bool is_concise);
/* After that. */
void reports_write_if_complete(const struct mpip_flags *flags);
/* After MPI_Finalize: writes those that some ranks never asked for, and perhaps one of the run. */
void reports_finish(const struct mpip_flags *flags, bool adds_last);

#endif
