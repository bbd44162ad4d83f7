/* A timeline, for the files that implement timeline.h. */
#ifndef DB_QUERY_TIMELINE_PRIVATE_H
#define DB_QUERY_TIMELINE_PRIVATE_H

#include "db/query/tally.h"
#include "db/query/timeline.h"
#include "db/store/database.h"

struct timeline {
    struct profile *profile; /* held */
    struct database *db;
    uint32_t context_count;
    struct lanes lanes;

    /* By context: its innermost frame, how many frames it has, and its function at `shown_depth`.
     */
    uint32_t *frames, *frame_counts, *shown;
    uint32_t *symbol_frames, *symbol_shown; /* the same by symbol, or TIMELINE_IDLE */
    uint32_t shown_depth, deepest;
    struct subject marked;
    struct buffer marked_name;
};

/* Makes `shown` hold each context's function at `depth`. */
void timeline_show_depth(struct timeline *timeline, uint32_t depth);

#endif
