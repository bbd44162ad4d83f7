#include "db/sources/measurement/costs.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "db/sources/measurement/last_seen.h"
#include "db/sources/measurement/monitored.h"
#include "db/sources/measurement/overlaps.h"
#include "db/sources/measurement/weave.h"

/*
 * A thread that ran for under one part in BACKGROUND_RATIO of its time is a helper, unless it is
 * the first thread of a process that matters. Its waits go to a metric of their own.
 */
enum { BACKGROUND_RATIO = 25, MINOR_PROCESS_RATIO = 10 };

/* The costs of a stream, thread after thread, and last the wait that it is still in. */
struct costs {
    struct log_reader records;
    struct log_cost next, open_waits[2];
    bool has_next;
};

static void advance(struct costs *costs)
{
    costs->has_next = log_next_cost(&costs->records, &costs->next);
    for (size_t i = 0; !costs->has_next && i < LENGTH(costs->open_waits); i++) {
        costs->next = costs->open_waits[i];
        costs->has_next = costs->next.weight;
        costs->open_waits[i].weight = 0;
    }
}

static struct costs costs_of(struct log *log, struct log_stream stream)
{
    struct costs costs = { .records = log_read(log, stream) };
    struct log_state state;
    if (log_open_wait(log, stream, &state)) {
        const uint64_t end = log->known_until,
                       times[] = { state.since,
                                   !state.until || state.until > end ? end
                                   : state.until > state.since       ? state.until
                                                                     : state.since,
                                   end };
        for (size_t i = 0; i < LENGTH(costs.open_waits); i++)
            costs.open_waits[i] = (struct log_cost){ .is_wait = true,
                                                     .thread = state.thread,
                                                     .time = times[i + 1],
                                                     .node = i ? state.next_node : state.node,
                                                     .metric = state.metric,
                                                     .weight = times[i + 1] - times[i],
                                                     .samples = 1 };
    }
    advance(&costs);
    return costs;
}

static void find_leaves(struct feed *feed)
{
    struct call_paths *paths = feed->reader->paths;
    const size_t count = feed->definitions.node_count;
    call_paths_add(paths, &feed->definitions);
    feed->leaves = memory_grow(feed->leaves, &feed->leaf_capacity, count, sizeof *feed->leaves);
    for (size_t i = 0; i < count; i++)
        feed->leaves[i] = paths->leaves[paths->of_node[i]];
}

static void survey_metrics(struct feed *feed)
{
    feed->cpu_metric = LOG_MAX_METRICS;
    for (uint64_t i = LOG_MAX_EVENTS; i-- > 0;) {
        const struct log_metric *metric = definitions_metric(&feed->definitions, i);
        feed->has_waits |= metric && metric->flags & LOG_METRIC_HAS_WAITS;
        if (metric && metric->flags & LOG_METRIC_IS_CPU_TIME)
            feed->cpu_metric = i;
    }
}

/* Reads ahead on a copy of `costs`. */
static bool only_waits(const struct feed *feed, struct costs costs, uint32_t thread)
{
    if (!feed->has_waits || (!thread && feed->log->header.cpu_time >=
                                            feed->reader->most_cpu_time / MINOR_PROCESS_RATIO))
        return false;
    uint64_t running = 0, waiting = 0;
    for (; costs.has_next && costs.next.thread == thread; advance(&costs)) {
        running += costs.next.metric == feed->cpu_metric ? costs.next.weight : 0;
        waiting += costs.next.is_wait ? costs.next.weight : 0;
    }
    return running < waiting / BACKGROUND_RATIO;
}

static uint32_t metric_of(const struct feed *feed, const struct log_metric *metric, bool is_wait)
{
    static const struct metric background = { "helper wait time", "s",
                                              "the waits of threads that hardly ever run",
                                              .decimals = 9, .counts_samples = true };
    return is_wait && feed->is_background ? merge_metric(feed->reader->merge, &background)
                                          : metric->number;
}

static void add_trace(struct weave *weave, const struct log_cost *cost, struct trace_record record)
{
    if (weave->has_next)
        weave_before(weave, cost, record.context);
    record.time = feed_time(weave->feed, cost->time);
    feed_trace(weave->feed, record);
}

static bool has_guessed_place(const struct node *node)
{
    return node->binary == NOT_DEFINED && node->address == LOG_BLOCKED && node->parent;
}

static void add_cost(struct feed *feed, struct weave *weave, const struct log_cost *cost)
{
    struct cost_reader *reader = feed->reader;
    const struct definitions *definitions = &feed->definitions;
    const struct log_metric *defined = definitions_metric(definitions, cost->metric);
    const bool traced = feed->log->header.traced;
    if ((traced ? cost->samples && !cost->is_wait : cost->metric == LOG_LATEST) &&
        cost->node < definitions->node_count) {
        feed->latest_node = cost->node;
        feed->latest_time = traced ? cost->time : cost->weight;
    }
    if (cost->is_idle || !defined || (traced && defined->metric.is_untraced) ||
        cost->node >= definitions->node_count) {
        if (traced)
            add_trace(weave, cost, (struct trace_record){ .context = TRACE_IDLE });
        return;
    }
    const uint32_t leaf = feed_leaf(feed, cost->node),
                   metric = metric_of(feed, defined, cost->is_wait);
    if (traced)
        add_trace(weave, cost, (struct trace_record){ 0, leaf, metric, cost->weight });
    else
        merge_value(reader->merge, &(struct value){ leaf, metric, cost->weight });
    reader->helper_waits += metric != defined->number ? cost->weight : 0;
    if (metric == defined->number && has_guessed_place(&definitions->nodes[cost->node]))
        reader->guessed_waits += cost->weight;
    reader->samples += cost->samples;
    if (!cost->is_wait)
        merge_weigh_samples(reader->merge, metric, cost->samples, cost->weight);
    reader->partial_stacks += feed->leaves[cost->node].is_partial ? cost->samples : 0;
    if (cost->metric == feed->cpu_metric) {
        reader->cpu_time += cost->weight;
        if (!reader->cpu_metric.name)
            reader->cpu_metric = merge_metric_of(reader->merge, metric);
    }
}

/* The points of a stream, thread after thread. */
struct points {
    struct log_reader records;
    struct log_point next;
    bool has_next;
};

static void add_tracks(struct feed *feed, struct points *points, uint32_t thread)
{
    struct buffer lists[LOG_MAX_EVENTS] = { 0 };
    uint64_t latest[LOG_MAX_EVENTS] = { 0 };
    for (; points->has_next && points->next.thread == thread;
         points->has_next = log_next_point(&points->records, LOG_POINTS, &points->next)) {
        const struct point point = { feed_time(feed, points->next.time), points->next.count };
        const uint64_t metric = points->next.metric;
        if (metric < LOG_MAX_EVENTS && point.time >= latest[metric]) {
            buffer_add(&lists[metric], &point, sizeof point);
            latest[metric] = point.time;
        }
    }
    struct merge *merge = feed->reader->merge;
    for (size_t i = 0; i < LOG_MAX_EVENTS; i++) {
        const struct log_metric *defined = definitions_metric(&feed->definitions, i);
        if (defined && lists[i].size)
            merge_track(merge,
                        &(struct track){ merge_string(merge, defined->metric.name),
                                         merge_string(merge, defined->metric.unit),
                                         defined->metric.decimals, true },
                        (const struct point *)lists[i].bytes, lists[i].size / sizeof(struct point));
        buffer_free(&lists[i]);
    }
}

/* Any thread may have added to them. A level lasts until the process ends. */
static void add_process_tracks(struct feed *feed)
{
    struct buffer lists[LOG_MAX_TRACKS] = { 0 };
    struct log_point level;
    for (struct log_stream stream = { 0 }; log_next_stream(feed->log, &stream);)
        for (struct log_reader reader = log_read(feed->log, stream);
             log_next_point(&reader, LOG_LEVELS, &level);)
            buffer_add(&lists[level.metric],
                       &(struct point){ feed_exact_time(feed, level.time), level.count },
                       sizeof(struct point));
    for (size_t i = 0; i < LOG_MAX_TRACKS; i++) {
        const size_t count = lists[i].size / sizeof(struct point);
        memory_sort(lists[i].bytes, count, sizeof(struct point), compare_keys);
        if (count && feed->definitions.tracks[i].name) {
            struct point last = ((const struct point *)lists[i].bytes)[count - 1];
            const uint64_t end = feed_time(feed, feed->log->known_until);
            const bool goes_on = end > last.time;
            buffer_add(&lists[i], &(struct point){ end, last.value }, sizeof last);
            merge_track(feed->reader->merge, &feed->definitions.tracks[i],
                        (const struct point *)lists[i].bytes, count + goes_on);
        }
        buffer_free(&lists[i]);
    }
}

/* Those of a traced thread that are not in its trace. */
static void add_totals(struct feed *feed, struct costs *totals)
{
    for (; totals->has_next && totals->next.thread == feed->thread;
         totals->has_next = log_next_total(&totals->records, &totals->next)) {
        const struct log_metric *metric =
            definitions_metric(&feed->definitions, totals->next.metric);
        if (metric && metric->metric.is_untraced &&
            totals->next.node < feed->definitions.node_count)
            merge_value(feed->reader->merge,
                        &(struct value){ feed_leaf(feed, totals->next.node), metric->number,
                                         totals->next.weight });
        else
            feed->log->is_damaged = true;
    }
}

static void add_threads(struct feed *feed, struct log_stream stream, struct monitored *monitored,
                        const struct last_seen *seen)
{
    struct merge *merge = feed->reader->merge;
    const struct log_header *header = &feed->log->header;
    struct thread thread = { .host = merge_string(merge, header->host),
                             .program = merge_string(merge, header->program),
                             .rank = header->rank,
                             .pid = header->pid,
                             .process_start = feed_time(feed, 0),
                             .lane = feed->log->parts[stream.first].stream,
                             .label = feed->definitions.gpu_label,
                             .is_gpu_stream = feed->definitions.gpu_label };
    struct costs costs = costs_of(feed->log, stream);
    struct points points = { .records = log_read(feed->log, stream) };
    struct rows rows;
    feed->waiting_node =
        costs.open_waits->node < feed->definitions.node_count ? costs.open_waits->node : 0;
    points.has_next = log_next_point(&points.records, LOG_POINTS, &points.next);
    struct costs totals = { .records = log_read(feed->log, stream) };
    totals.has_next = header->traced && log_next_total(&totals.records, &totals.next);
    rows_open(&rows, feed->log, stream);
    for (size_t i = 0; i < feed->definitions.thread_count; i++) {
        feed->thread = thread.number = feed->definitions.threads[i].number;
        const bool is_first = !thread.number && !feed->has_first_thread;
        feed->has_first_thread |= is_first;
        feed->reader->threads++;
        merge_begin_thread(merge, &thread);
        feed->time = feed->latest_node = feed->latest_time = 0;
        feed->is_background = only_waits(feed, costs, thread.number);
        if (thread.is_gpu_stream)
            overlaps_add(feed, &rows);
        struct weave weave;
        weave_begin(&weave, feed, &rows);
        for (; costs.has_next && costs.next.thread == thread.number; advance(&costs))
            add_cost(feed, &weave, &costs.next);
        weave_end(&weave);
        add_totals(feed, &totals);
        monitored_add_affinities(monitored, feed, feed->definitions.threads[i].kernel_id);
        if (is_first)
            monitored_add_rows(monitored, merge);
        if (i + 1 == feed->definitions.thread_count)
            last_seen_add_row(seen, feed, feed->definitions.threads[i].kernel_id);
        merge_end_thread(merge);
        if (is_first) {
            add_process_tracks(feed);
            monitored_add_tracks(monitored, feed);
        }
        add_tracks(feed, &points, thread.number);
    }
}

void costs_read(struct cost_reader *reader, struct log *log, const struct last_seen *seen)
{
    struct feed *feed = memory_new(1, sizeof *feed);
    feed->reader = reader;
    feed->log = log;
    struct monitored *monitored = monitored_read(log, reader->merge);
    for (struct log_stream stream = { 0 }; log_next_stream(log, &stream);) {
        definitions_read(&feed->definitions, log, stream, reader->binaries, reader->merge);
        survey_metrics(feed);
        find_leaves(feed);
        add_threads(feed, stream, monitored, seen);
    }
    for (uint64_t i = 0; i < LOG_MAX_METRICS; i++)
        reader->metrics += definitions_metric(&feed->definitions, i) != NULL;
    monitored_free(monitored);
    free(feed->leaves);
    definitions_free(&feed->definitions);
    free(feed);
}
