/* The name that all ranks of one parallel launch arrive at, and those of any other do not. */
#ifndef MEASURE_JOB_H
#define MEASURE_JOB_H

#include "measure/shared/rank.h"

/* Fit for a folder. NULL if the launcher gives no identity. The caller frees it. */
char *job_name(const struct rank *rank);

#endif
