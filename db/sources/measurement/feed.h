/* One log on its way into a merge: what costs.c, rows.c and weave.c share. */
#ifndef DB_SOURCES_MEASUREMENT_FEED_H
#define DB_SOURCES_MEASUREMENT_FEED_H

#include "db/sources/measurement/costs.h"

struct feed {
    struct cost_reader *reader;
    struct log *log;
    struct definitions definitions;
    struct leaf *leaves; /* by node */
    size_t leaf_capacity;
    bool has_waits;
    uint64_t cpu_metric;
    bool has_first_thread; /* which takes the rows and tracks of the whole process */

    uint32_t thread; /* its number */
    uint64_t time;   /* of its latest trace record */
    bool is_background;
    uint64_t latest_node, latest_time; /* of its latest sample, in the log's terms */
    uint64_t waiting_node;             /* of the blocking call that it is in, or 0 */
};

static inline uint64_t feed_exact_time(const struct feed *feed, uint64_t time)
{
    return feed->log->header.start_real + time;
}

static inline uint64_t feed_time(const struct feed *feed, uint64_t time)
{
    return log_rounded(feed_exact_time(feed, time));
}

static inline uint32_t feed_leaf(struct feed *feed, uint64_t node)
{
    struct call_paths *paths = feed->reader->paths;
    if (!feed->leaves[node].context)
        feed->leaves[node] = call_paths_leaf(paths, feed->reader->places, paths->of_node[node]);
    return feed->leaves[node].context;
}

/* The record's time is one of the day. If it is earlier than the latest, it counts as that. */
static inline void feed_trace(struct feed *feed, struct trace_record record)
{
    struct merge *merge = feed->reader->merge;
    if (!feed->time && record.context != TRACE_IDLE) /* the start of its trace is missing */
        merge_trace(merge,
                    &(struct trace_record){ feed->time = feed_time(feed, 0), TRACE_IDLE, 0, 0 });
    if (record.time < feed->time)
        record.time = feed->time;
    if (record.context != TRACE_IDLE || record.time > feed->time)
        merge_trace(merge, &record);
    feed->time = record.time;
}

#endif
