/* database_check: reads all of a database and compares what it says twice. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/store/database_private.h"

/* Whether to go on with a loop over a column's rows. */
static bool has_row(const struct database *db, const struct column *column, uint64_t row)
{
    return row < column->rows && !database_damage(db);
}

static void check_rising(struct database *db, struct column *column, struct range rows)
{
    for (uint64_t row = rows.start, before = 0; row < rows.end && !database_damage(db); row++) {
        if (column_get(column, row) < before)
            column_reject(column, row, "the rows are out of order");
        before = column_get(column, row);
    }
}

/* Each row of `target` belongs to one of `ends`. */
static void check_ends(struct database *db, struct column *ends, const struct column *target)
{
    check_rising(db, ends, (struct range){ 0, ends->rows });
    if ((ends->rows ? column_get(ends, ends->rows - 1) : 0) != target->rows)
        column_reject(target, 0, "not all of its rows are accounted for");
}

static void check_ranges(struct database *db)
{
    check_ends(db, db->strings_end, db->string_bytes_byte);
    check_ends(db, db->threads_values_end, db->by_thread_amount);
    check_ends(db, db->threads_trace_end, db->trace_blocks);
    check_ends(db, db->tracks_points_end, db->points_time);
    check_ends(db, db->tables_fields_end, db->fields_name);
    check_ends(db, db->sources_end, db->source_bytes_byte);
    check_rising(db, db->sources_file, (struct range){ 0, db->sources_file->rows });
    check_rising(db, db->tracks_thread, (struct range){ 0, db->tracks_thread->rows });
    check_rising(db, db->by_context_key, (struct range){ 0, db->by_context_key->rows });
}

static void check_dictionaries(struct database *db)
{
    for (uint32_t string = 0; has_row(db, db->strings_end, string); string++)
        database_string(db, string);
    for (uint32_t module = 0; has_row(db, db->modules_name, module); module++)
        database_module(db, module);
    for (uint32_t scope = 0; has_row(db, db->scopes_kind, scope); scope++)
        database_scope(db, scope);
    for (uint64_t source = 0; has_row(db, db->sources_file, source); source++)
        database_text_range(db->sources_end, source, db->source_bytes_byte);
    for (uint64_t track = 0; has_row(db, db->tracks_thread, track); track++) {
        database_track(db, track);
        database_below(db->tracks_thread, track, db->overview.threads);
    }
    database_symbol_count(db);
}

/* Sums of these are the same for two lists of values only if each key has the same amount. */
static uint64_t mix(uint32_t metric, uint32_t context, uint64_t amount)
{
    const uint64_t key = ((uint64_t)metric << 32 | context) * UINT64_C(0x9e3779b97f4a7c15);
    return (key ^ key >> 29) * 2 * amount + amount;
}

static uint64_t mix_thread(uint32_t thread, uint64_t mixed)
{
    return mix(0, thread, mixed);
}

static void check_copies(struct database *db, uint32_t thread, struct range rows, uint64_t row,
                         const struct trace_record *record)
{
    const struct range times =
        row == rows.start || row + 1 == rows.end ? database_trace_times(db, thread) : rows;
    if ((row == rows.start && record->time != times.start) ||
        (row + 1 == rows.end && record->time != times.end))
        column_reject(db->threads_first_time, thread, "the times disagree with the trace");
    if (row % COARSE_STEP == 0 &&
        (database_coarse_time(db, row / COARSE_STEP) != record->time ||
         database_symbol_context(db, database_coarse_symbol(db, row / COARSE_STEP)) !=
             record->context))
        column_reject(db->coarse_time, row / COARSE_STEP, "a record disagrees with the trace");
}

/* Returns the mix of the thread's values. */
static uint64_t check_thread(struct database *db, uint32_t thread)
{
    uint64_t values = 0, traced = 0, time = 0; /* `traced` also has what the trace is not to have */
    uint64_t *totals = memory_new(db->overview.metric_count, sizeof *totals);
    database_thread(db, thread);
    const struct range rows = database_thread_values(db, thread);
    for (uint64_t row = rows.start; row < rows.end && !database_damage(db); row++) {
        const struct value value = database_thread_value(db, row);
        totals[value.metric] += value.amount;
        values += mix(value.metric, value.context, value.amount);
        if (db->overview.metrics[value.metric].is_untraced)
            traced += mix(value.metric, value.context, value.amount);
    }
    for (uint32_t metric = 0; metric < db->overview.metric_count; metric++)
        if (totals[metric] != database_thread_total(db, thread, metric))
            column_reject(db->by_thread_amount, rows.start, "values disagree with their total");
    free(totals);
    const struct range trace = database_trace(db, thread);
    for (uint64_t row = trace.start; row < trace.end && !database_damage(db); row++) {
        const struct trace_record record = database_trace_record(db, row);
        if (record.time < time)
            column_reject(db->trace_blocks, row, "time runs backwards");
        time = record.time;
        check_copies(db, thread, trace, row, &record);
        traced += mix(record.metric, record.context, record.weight);
    }
    if (trace.start < trace.end && db->overview.trace_kind == TRACE_OF_COSTS && traced != values)
        column_reject(db->trace_blocks, trace.start, "the trace disagrees with the profile");
    return values;
}

/* Returns the mix of the metric's sums. */
static uint64_t check_sums(struct database *db, uint32_t metric)
{
    uint64_t mixed = 0, before = 0;
    for (uint32_t row = 0; has_row(db, db->sums[metric], row); row++) {
        const uint64_t after = database_sum_before(db, metric, row);
        if (row ? after < before : after)
            column_reject(db->sums[metric], row, "a cost is negative");
        mixed += mix(metric, row - 1, after - before);
        before = after;
    }
    if (before != db->overview.metrics[metric].total)
        column_reject(db->sums[metric], db->overview.contexts,
                      "the sum disagrees with the manifest");
    return mixed;
}

/* Returns the mix of the metric's values by context, with their threads. */
static uint64_t check_keyed(struct database *db, uint32_t metric)
{
    const struct range rows = database_metric_values(db, metric);
    uint64_t mixed = 0;
    if (metric + 1 == db->overview.metric_count && rows.end != db->by_context_key->rows)
        column_reject(db->by_context_key, rows.end, "a value is out of range");
    for (uint64_t row = rows.start; row < rows.end && !database_damage(db); row++) {
        uint32_t thread;
        const struct value value = database_keyed_value(db, metric, row, &thread);
        mixed += mix_thread(thread, mix(metric, value.context, value.amount));
    }
    return mixed;
}

static void check_tables(struct database *db)
{
    for (uint32_t table = 0; table < database_table_count(db); table++) {
        const struct table_cells cells = database_cells(db, table);
        for (uint64_t row = 0; row < cells.row_count && !database_damage(db); row++) {
            database_cell_thread(db, &cells, row);
            for (size_t field = 0; field < cells.table.field_count; field++)
                database_cell(db, &cells, row, field);
        }
    }
}

static void check_values(struct database *db)
{
    uint64_t of_sums = 0, of_keys = 0; /* the differences from the threads' values */
    for (uint32_t thread = 0; has_row(db, db->threads_host, thread) &&
                              progress_show("checking", thread, db->overview.threads);
         thread++) {
        const uint64_t mixed = check_thread(db, thread);
        of_sums += mixed;
        of_keys += mix_thread(thread, mixed);
    }
    for (uint32_t metric = 0; metric < db->overview.metric_count; metric++) {
        of_sums -= check_sums(db, metric);
        of_keys -= check_keyed(db, metric);
    }
    progress_clear();
    if ((of_sums || of_keys) && !progress_was_cancelled())
        column_reject(db->by_thread_amount, 0,
                      "the values by thread disagree with those by context");
}

void database_check(struct database *db)
{
    column_file_verify(db->file);
    check_ranges(db);
    check_dictionaries(db);
    while (!database_damage(db) && !database_load_tree(db, CHUNK_ROWS))
        continue;
    check_tables(db);
    check_values(db);
}
