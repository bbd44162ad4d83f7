/* Steps through what a thread did between two times, whichever kind its trace is. */
#ifndef DB_QUERY_STRETCHES_H
#define DB_QUERY_STRETCHES_H

#include "db/query/profile.h"

struct stretches {
    uint64_t from, to; /* clipped to the times asked for; may be equal */
    uint32_t context;  /* or TRACE_IDLE */

    /* Private. */
    struct database *db;
    uint64_t row, end_row, limit;
    bool of_states;
    uint32_t state;
};

struct stretches stretches_of(struct profile *profile, uint32_t thread, uint64_t from, uint64_t to);
/* False after the last one. Each starts where the one before ended. */
bool stretches_next(struct stretches *stretches);

struct stretch {
    uint64_t from, to;
    uint32_t symbol;
};

/* The same, up to `most` at once. 0 after the last one. */
size_t stretches_take(struct stretches *stretches, struct stretch *out, size_t most);

#endif
