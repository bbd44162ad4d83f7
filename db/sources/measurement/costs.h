/* Reads the threads of a log, with their costs, rows and tracks, into a merge. */
#ifndef DB_SOURCES_MEASUREMENT_COSTS_H
#define DB_SOURCES_MEASUREMENT_COSTS_H

#include "db/sources/measurement/log.h"
#include "db/sources/measurement/places.h"

struct cost_reader {
    struct merge *merge;
    struct binaries *binaries;
    struct places *places;
    uint64_t most_cpu_time; /* of any one process of the run */

    /* Totals so far. */
    uint64_t samples, partial_stacks;
    uint64_t helper_waits; /* ns */
    uint64_t cpu_time;
    uint32_t cpu_metric; /* the merge's metric that has it */
};

/* The log is mapped. */
void costs_read(struct cost_reader *reader, struct log *log);

#endif
