/* A profile, for the files that implement profile.h. */
#ifndef DB_QUERY_PROFILE_PRIVATE_H
#define DB_QUERY_PROFILE_PRIVATE_H

#include "common/arena.h"
#include "db/query/profile.h"
#include "db/store/database.h"

enum { INDEX_PARTS = 256 };

struct profile {
    struct profile *original; /* held, if this is a copy */
    struct database *db;
    unsigned holds;
    bool owns_db, is_filtered;
    char *cache_entry;        /* where the database is, if it is a cached conversion */
    struct overview overview; /* the database's, but with the metrics that are shown */
    struct arena arena;

    struct derived *derived;
    size_t derived_count;
    bool has_ratios;

    enum unit unit;
    bool has_time;
    uint64_t from, to;
    /* All NULL without a selection. */
    bool *selected;
    uint64_t *sums;              /* as database_sum_before: a slot has all metrics */
    uint32_t *slots, slot_count; /* by context, if those between two that can have cost share one */
    uint64_t *thread_totals;

    struct profile *unfiltered; /* made when it is first asked for */
    bool is_unfiltered_spoilt;

    size_t widest_member;
    struct population population;
    bool knows_processes, has_forks;
    uint32_t indexed_plus_one; /* the metric in `index` */
    /* One metric's values by context, where the database's order does not hold or is too slow. */
    struct buffer index[INDEX_PARTS]; /* each for equally many contexts */

    struct comparison *comparison; /* in the arena of an original that is one */
    struct line_costs *lines;
    struct mpi_job *mpi;
    struct gpu_run *gpu;
};

/* profile_visit_values, for a profile that has a time. */
void time_range_visit(struct profile *profile, uint32_t thread, value_visitor *visit, void *state);
/* For a trace of costs: fills the zeroed totals, and makes sums with each context's cost in the
 * next one's slot. */
void time_range_add_costs(struct profile *profile);

/* Frees it, whoever holds it, and closes no other. */
void profile_destroy(struct profile *profile);

static inline uint64_t *profile_sums(const struct profile *profile, size_t context)
{
    return profile->sums +
           (profile->slots ? profile->slots[context] : context) * profile->overview.metric_count;
}

#endif
