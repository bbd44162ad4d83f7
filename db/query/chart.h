/* A track as one line of bars: a count's rate, or a level. */
#ifndef DB_QUERY_CHART_H
#define DB_QUERY_CHART_H

#include "common/buffer.h"
#include "db/query/profile.h"

struct chart {
    struct buffer title; /* the thread, the track, and the value of a full bar */
    struct buffer bars;  /* one column each; blank where the track has no data */
};

/* Of the thread's track number `index`. False if it has no such track; there is then nothing to
 * free. */
bool chart_create(struct chart *chart, struct profile *profile, uint32_t thread, size_t index,
                  uint64_t from, uint64_t to, size_t columns);
size_t chart_count(struct profile *profile, uint32_t thread);
/* The first track of a selected thread whose name ends so. */
bool chart_find(struct profile *profile, const char *name, uint32_t *thread, size_t *index);
void chart_free(struct chart *chart);

#endif
