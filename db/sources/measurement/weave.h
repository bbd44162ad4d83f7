/*
 * Puts a thread's events between its samples, so that the trace has each with its exact times.
 *
 * The time before an event may have no sample of its own. It then shows what was last sampled
 * between the same two call paths, or else the function that both have in common. It costs nothing.
 */
#ifndef DB_SOURCES_MEASUREMENT_WEAVE_H
#define DB_SOURCES_MEASUREMENT_WEAVE_H

#include "db/sources/measurement/rows.h"

struct weave {
    struct feed *feed;
    struct rows *rows;
    struct event next;
    bool has_next, is_inside;
    uint64_t given;         /* of the next event's first cost */
    uint64_t previous_node; /* of the latest event */
    uint32_t sampled;       /* the latest context since then, or 0 */
    struct key_table gaps;  /* two nodes */
    uint32_t *gap_contexts;
    size_t gap_capacity;
};

/* For the feed's current thread. */
void weave_begin(struct weave *weave, struct feed *feed, struct rows *rows);
/* Before a record goes into the trace: adds all that came earlier. */
void weave_before(struct weave *weave, const struct log_cost *cost, uint32_t context);
/* Adds the rest of the thread's rows. */
void weave_end(struct weave *weave);

#endif
