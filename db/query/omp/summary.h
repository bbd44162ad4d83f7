/* What omptp measured in the selected threads, by place in the source. */
#ifndef DB_QUERY_OMP_SUMMARY_H
#define DB_QUERY_OMP_SUMMARY_H

#include "common/omp_format.h"
#include "db/query/collected.h"

struct omp_times {
    uint64_t of[ACTIVITIES]; /* work includes that in nested regions */
    uint64_t calls, tasks;
};

/* The threads of one rank that had one number in the region's teams. */
struct omp_member {
    uint32_t region, number;
    int32_t rank;
    struct omp_times times;
};

struct omp_region {
    uint64_t id;
    enum region_type type;
    const char *place; /* as in "solve.c:40" or "0x11c4 in solve" */
    const char *file;  /* or else that address */
    uint32_t line;
    uint32_t context; /* of the call path with the most time */
    uint64_t calls, bytes, time, imbalance, threads;
    uint64_t whole_time, least, most; /* of the calls, also beyond a time range */
    struct omp_times times;
    const struct omp_member *members;
    size_t member_count;
};

struct omp_wait {
    uint32_t region;
    enum activity kind;
    const char *file;
    uint32_t line, context;
    uint64_t count, time;
};

/* Regions and waits have the longest first. For a time range there are only regions. */
struct omp_summary {
    uint64_t execution_time, region_time;
    size_t processes, unfinished;
    struct omp_region *regions;
    struct omp_wait *waits;
    size_t region_count, wait_count;
};

bool omp_has_data(struct profile *profile);
/* Its arrays are in the arena. */
bool omp_summarise(struct omp_summary *summary, struct profile *profile, struct arena *arena,
                   struct error *err);

#endif
