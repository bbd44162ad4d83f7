#include "db/sources/measurement/costs.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/memory.h"

/*
 * A thread that ran for under one part in BACKGROUND_RATIO of its time is a helper, unless it is
 * the first thread of a process that matters. Its waits go to a metric of their own.
 */
enum { BACKGROUND_RATIO = 25, MINOR_PROCESS_RATIO = 10 };

struct feed {
    struct cost_reader *reader;
    struct log *log;
    struct definitions definitions;
    struct leaf *leaves; /* by node */
    size_t leaf_capacity;
    bool has_waits;
    uint64_t cpu_metric;

    uint64_t time; /* of the thread's latest trace record */
    bool is_background;
};

/* The costs of a stream, thread after thread, and last the wait that it is still in. */
struct costs {
    struct log_reader records;
    struct log_cost next, open_wait;
    bool has_next;
};

static void advance(struct costs *costs)
{
    costs->has_next = log_next_cost(&costs->records, &costs->next);
    if (!costs->has_next && costs->open_wait.is_wait) {
        costs->next = costs->open_wait;
        costs->open_wait.is_wait = false;
        costs->has_next = true;
    }
}

static struct costs costs_of(struct log *log, struct log_stream stream)
{
    struct costs costs = { .records = log_read(log, stream) };
    struct log_state state;
    if (log_open_wait(log, stream, &state))
        costs.open_wait = (struct log_cost){ .is_wait = true,
                                             .thread = state.thread,
                                             .time = log->known_until,
                                             .node = state.node,
                                             .metric = state.metric,
                                             .weight = log->known_until - state.since,
                                             .samples = 1 };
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

static uint64_t time_of_day(const struct feed *feed, uint64_t time)
{
    return log_rounded(feed->log->header.start_real + time);
}

static void add_trace(struct feed *feed, const struct log_cost *cost, struct trace_record record)
{
    record.time = time_of_day(feed, cost->time);
    if (record.time < feed->time)
        record.time = feed->time;
    if (record.context != TRACE_IDLE || record.time > feed->time)
        merge_trace(feed->reader->merge, &record);
    feed->time = record.time;
}

static uint32_t metric_of(const struct feed *feed, const struct log_metric *metric, bool is_wait)
{
    static const struct metric background = { "helper wait time", "s",
                                              "the waits of threads that hardly ever run", 9, 0 };
    return is_wait && feed->is_background ? merge_metric(feed->reader->merge, &background)
                                          : metric->number;
}

static inline uint32_t leaf_of(struct feed *feed, uint64_t node)
{
    struct call_paths *paths = feed->reader->paths;
    if (!feed->leaves[node].context)
        feed->leaves[node] = call_paths_leaf(paths, feed->reader->places, paths->of_node[node]);
    return feed->leaves[node].context;
}

static void add_cost(struct feed *feed, const struct log_cost *cost)
{
    struct cost_reader *reader = feed->reader;
    const struct definitions *definitions = &feed->definitions;
    const struct log_metric *defined = definitions_metric(definitions, cost->metric);
    const bool traced = feed->log->header.traced;
    if (cost->is_idle || !defined || cost->node >= definitions->node_count) {
        if (traced)
            add_trace(feed, cost, (struct trace_record){ .context = TRACE_IDLE });
        return;
    }
    const uint32_t leaf = leaf_of(feed, cost->node),
                   metric = metric_of(feed, defined, cost->is_wait);
    if (traced && !feed->time) /* the start of its trace is missing */
        add_trace(feed, &(struct log_cost){ 0 }, (struct trace_record){ .context = TRACE_IDLE });
    if (traced)
        add_trace(feed, cost, (struct trace_record){ 0, leaf, metric, cost->weight });
    else
        merge_value(reader->merge, &(struct value){ leaf, metric, cost->weight });
    reader->helper_waits += metric != defined->number ? cost->weight : 0;
    reader->samples += cost->samples;
    reader->partial_stacks += feed->leaves[cost->node].is_partial ? cost->samples : 0;
    if (cost->metric == feed->cpu_metric) {
        reader->cpu_time += cost->weight;
        if (!reader->cpu_metric.name)
            reader->cpu_metric = merge_metric_of(reader->merge, metric);
    }
}

/* The rows of a stream's tables, thread after thread. */
struct rows {
    struct log_reader records;
    uint64_t table, thread;
    struct cursor cells;
    bool has_next;
};

static void advance_rows(struct rows *rows)
{
    rows->has_next = log_next_row(&rows->records, &rows->table, &rows->cells);
    rows->thread = rows->has_next ? cursor_varint(&rows->cells) : 0;
}

static bool add_row(struct feed *feed, const struct table *table, struct cursor *in)
{
    struct merge *merge = feed->reader->merge;
    uint64_t cells[MAX_FIELDS];
    for (size_t i = 0; i < table->field_count; i++) {
        const enum field_type type = table->fields[i].type;
        const uint64_t number = type == FIELD_TEXT ? 0 : cursor_varint(in);
        if ((type == FIELD_CONTEXT && number >= feed->definitions.node_count) ||
            (type == FIELD_TIME && number >= LATEST_TIME))
            return false;
        cells[i] = type == FIELD_CONTEXT ? leaf_of(feed, number)
                   : type == FIELD_TIME  ? time_of_day(feed, number)
                                         : number;
    }
    for (size_t i = 0; i < table->field_count; i++)
        if (table->fields[i].type == FIELD_TEXT)
            cells[i] = merge_string(merge, cursor_string(in));
    if (in->failed || !table->field_count)
        return false;
    merge_row(merge, merge_table(merge, table), cells);
    return true;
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
    for (; points->has_next && points->next.thread == thread;
         points->has_next = log_next_point(&points->records, &points->next)) {
        const struct point point = { time_of_day(feed, points->next.time), points->next.count };
        if (points->next.metric < LOG_MAX_EVENTS)
            buffer_add(&lists[points->next.metric], &point, sizeof point);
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

static void add_threads(struct feed *feed, struct log_stream stream)
{
    struct merge *merge = feed->reader->merge;
    const struct log_header *header = &feed->log->header;
    struct thread thread = { .host = merge_string(merge, header->host),
                             .program = merge_string(merge, header->program),
                             .rank = header->rank,
                             .pid = header->pid,
                             .process_start = time_of_day(feed, 0) };
    struct costs costs = costs_of(feed->log, stream);
    struct points points = { .records = log_read(feed->log, stream) };
    struct rows rows = { .records = log_read(feed->log, stream) };
    points.has_next = log_next_point(&points.records, &points.next);
    advance_rows(&rows);
    for (size_t i = 0; i < feed->definitions.thread_count; i++) {
        thread.number = feed->definitions.threads[i];
        merge_begin_thread(merge, &thread);
        feed->time = 0;
        feed->is_background = only_waits(feed, costs, thread.number);
        for (; costs.has_next && costs.next.thread == thread.number; advance(&costs))
            add_cost(feed, &costs.next);
        for (; rows.has_next && rows.thread == thread.number; advance_rows(&rows))
            feed->log->is_damaged |=
                rows.table >= LOG_MAX_TABLES ||
                !add_row(feed, &feed->definitions.tables[rows.table], &rows.cells);
        merge_end_thread(merge);
        add_tracks(feed, &points, thread.number);
    }
}

void costs_read(struct cost_reader *reader, struct log *log)
{
    struct feed *feed = memory_new(1, sizeof *feed);
    feed->reader = reader;
    feed->log = log;
    for (struct log_stream stream = { 0 }; log_next_stream(log, &stream);) {
        definitions_read(&feed->definitions, log, stream, reader->binaries, reader->merge);
        survey_metrics(feed);
        find_leaves(feed);
        add_threads(feed, stream);
    }
    free(feed->leaves);
    definitions_free(&feed->definitions);
    free(feed);
}
