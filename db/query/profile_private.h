/* A profile, for the files that implement profile.h. */
#ifndef DB_QUERY_PROFILE_PRIVATE_H
#define DB_QUERY_PROFILE_PRIVATE_H

#include "common/arena.h"
#include "db/query/profile.h"
#include "db/store/database.h"

struct profile {
    struct profile *original; /* held, if this is a copy */
    unsigned holds;
    struct database *db;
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
    uint64_t *sums; /* as database_sum_before, metric after metric */
    uint64_t *thread_totals;

    struct profile *unfiltered; /* made when it is first asked for */
    bool is_unfiltered_spoilt;

    size_t widest_member;
    bool knows_processes, has_forks;
    struct population population;
    /* One metric's values by context, where the database's own order by context does not hold. */
    struct placed_value *index;
    size_t index_count, index_capacity;
    uint32_t indexed_plus_one;
};

/* Frees it, whoever holds it, and closes no other. */
void profile_destroy(struct profile *profile);

static inline uint64_t *profile_sums(const struct profile *profile, uint32_t metric)
{
    return profile->sums + metric * (profile->overview.contexts + 1);
}

#endif
