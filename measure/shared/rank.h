/* A process's place in a parallel launch, from what the launcher put in its environment. */
#ifndef MEASURE_SHARED_RANK_H
#define MEASURE_SHARED_RANK_H

#include <stdint.h>

enum rank_source { RANK_NONE, RANK_OPEN_MPI, RANK_PMI, RANK_SLURM, RANK_PMIX };

struct rank {
    enum rank_source source;
    int32_t number; /* LOG_NO_RANK outside a parallel launch */
    uint32_t count; /* 0 if unknown */
    uint64_t job;   /* tells launches apart on this host; 0 if unknown */
};

struct rank rank_from_environment(void);

#endif
