#include "db/sources/measurement/rows.h"

/* A call that never returned is a tally, and so follows its thread's events. */
static const enum log_extent_kind kinds[ROW_KINDS] = { LOG_ROWS, LOG_EVENTS, LOG_TALLIES };

static void advance(struct rows *rows, size_t kind)
{
    struct row_source *source = &rows->sources[kind];
    source->has_next = log_next_row(&source->records, kinds[kind], &source->next);
}

void rows_open(struct rows *rows, struct log *log, struct log_stream stream)
{
    for (size_t kind = 0; kind < ROW_KINDS; kind++) {
        rows->sources[kind].records = log_read(log, stream);
        advance(rows, kind);
    }
}

/* Returns false for a tally that is absent. */
static bool read_tally(const struct feed *feed, const struct log_table *table, struct cursor *in,
                       uint64_t *numbers)
{
    const size_t count = table->table.field_count;
    for (size_t i = 0; i < count; i++)
        numbers[i] = cursor_fixed(in, sizeof *numbers);
    if (table->first_time == count)
        return true;
    const uint64_t begin = numbers[table->first_time];
    const uint64_t end = feed->log->known_until > begin ? feed->log->known_until : begin;
    const struct log_header *header = &feed->log->header;
    const uint64_t from = header->resumed_at > begin ? header->resumed_at : begin,
                   to = header->paused_at && header->paused_at < end ? header->paused_at : end,
                   measured = to > from ? to - from : 0;
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == LOG_UNTIL_END)
            numbers[i] = table->types[i] == LOG_FIELD_TIME ? end : measured;
    return begin;
}

static bool make_cells(struct feed *feed, const struct log_table *table, const uint64_t *numbers,
                       struct cursor *texts, uint64_t *cells)
{
    const struct definitions *definitions = &feed->definitions;
    for (size_t i = 0; i < table->table.field_count; i++) {
        const uint64_t number = cells[i] = numbers[i];
        const enum log_field type = table->types[i];
        if ((type == LOG_FIELD_NODE && number >= definitions->node_count) ||
            (type == LOG_FIELD_TIME && number >= LATEST_TIME) ||
            (type == LOG_FIELD_NAME && number && number >= definitions->name_capacity))
            return false;
        if (type == LOG_FIELD_NODE && number)
            cells[i] = feed_leaf(feed, number);
        else if (type == LOG_FIELD_NAME && number)
            cells[i] = definitions->names[number];
        else if (type == LOG_FIELD_TIME)
            cells[i] = feed_exact_time(feed, number);
        else if (type == LOG_FIELD_TEXT)
            cells[i] = merge_string(feed->reader->merge, cursor_string(texts));
    }
    return !texts->failed;
}

/* Those that the trace is not to have become values at once. */
static void find_costs(struct feed *feed, const struct log_table *table, const uint64_t *numbers,
                       struct event *event)
{
    size_t times = 0;
    event->node = event->before = event->begin = event->end = 0;
    for (size_t i = 0; i < table->table.field_count; i++) {
        if (table->types[i] == LOG_FIELD_NODE && !event->node)
            event->node = numbers[i];
        else if (table->types[i] == LOG_FIELD_NODE && table->is_drawn)
            event->before = numbers[i];
        if (table->types[i] == LOG_FIELD_TIME && !times)
            event->begin = numbers[i];
        if (table->types[i] == LOG_FIELD_TIME && times++ < 2 && numbers[i] > event->end)
            event->end = numbers[i];
    }
    for (size_t i = 0; event->node && i < table->table.field_count; i++) {
        const struct log_metric *metric =
            definitions_metric(&feed->definitions, table->metrics_plus_one[i] - UINT64_C(1));
        if (metric && feed->log->header.traced && !metric->metric.is_untraced)
            event->costs[event->count++] = (struct event_cost){ metric->number, numbers[i] };
        else if (metric)
            merge_value(feed->reader->merge, &(struct value){ feed_leaf(feed, event->node),
                                                              metric->number, numbers[i] });
    }
    const struct log_metric *first = definitions_metric(&feed->definitions, 0);
    event->is_drawn =
        table->is_drawn && event->node && first && feed->log->header.traced && !event->count;
    if (event->is_drawn)
        event->costs[event->count++] = (struct event_cost){ first->number, 0 };
}

/* False if it is damaged. */
static bool add_row(struct feed *feed, struct log_row *row, bool is_tally, struct event *event)
{
    if (row->table >= LOG_MAX_TABLES || !feed->definitions.tables[row->table].table.field_count)
        return false;
    struct log_table *table = &feed->definitions.tables[row->table];
    uint64_t numbers[MAX_FIELDS] = { 0 }, cells[MAX_FIELDS];
    for (size_t i = 0; !is_tally && i < table->table.field_count; i++)
        numbers[i] = table->types[i] == LOG_FIELD_TEXT ? 0 : cursor_varint(&row->cells);
    if (is_tally && !read_tally(feed, table, &row->cells, numbers))
        return !row->cells.failed;
    if (!make_cells(feed, table, numbers, &row->cells, cells))
        return false;
    if (!table->number_plus_one)
        table->number_plus_one = merge_table(feed->reader->merge, &table->table) + 1;
    merge_row(feed->reader->merge, table->number_plus_one - 1, cells);
    find_costs(feed, table, numbers, event);
    return true;
}

bool rows_add_until_event(struct rows *rows, struct feed *feed, struct event *event)
{
    event->count = 0;
    for (size_t kind = 0; kind < ROW_KINDS; kind++) {
        struct row_source *source = &rows->sources[kind];
        for (; !event->count && source->has_next && source->next.thread == feed->thread;
             advance(rows, kind))
            feed->log->is_damaged |=
                !add_row(feed, &source->next, kinds[kind] == LOG_TALLIES, event);
    }
    return event->count;
}
