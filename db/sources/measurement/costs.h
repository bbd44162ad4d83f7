/* Reads the threads of a log, with their costs, rows and tracks, into a merge. */
#ifndef DB_SOURCES_MEASUREMENT_COSTS_H
#define DB_SOURCES_MEASUREMENT_COSTS_H

#include "db/sources/measurement/call_paths.h"

struct cost_reader {
    struct merge *merge;
    struct binaries *binaries;
    struct places *places;
    struct call_paths *paths;
    uint64_t most_cpu_time; /* of any one process of the run */

    /* Totals so far. */
    uint64_t threads, metrics; /* the latter anew for each log */
    uint64_t samples, partial_stacks;
    uint64_t helper_waits, guessed_waits; /* ns */
    uint64_t cpu_time;
    struct metric cpu_metric; /* that has it; the strings are the merge's */
};

struct last_seen;

/* The log is mapped, and `seen` is placed. */
void costs_read(struct cost_reader *reader, struct log *log, const struct last_seen *seen);

#endif
