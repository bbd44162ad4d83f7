/* database_check: reads all of a database and compares what it says twice. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/store/database_private.h"

static void check_dictionaries(struct database *db)
{
    for (uint32_t string = 0; string < db->strings_end->rows; string++)
        database_string(db, string);
    for (uint32_t module = 0; module < db->modules_name->rows; module++)
        database_module(db, module);
    for (uint32_t scope = 0; scope < db->scopes_kind->rows; scope++)
        database_scope(db, scope);
    for (uint64_t track = 0; track < db->tracks_thread->rows; track++) {
        database_track(db, track);
        database_points(db, track);
    }
}

static void check_tree(struct database *db)
{
    if (database_context_end(db, 0) != db->overview.contexts)
        column_reject(db->contexts_size, 0, "the root does not hold every context");
    for (uint32_t context = 0; context < db->overview.contexts && !database_damage(db); context++) {
        const uint32_t end = database_context_end(db, context);
        uint32_t child = context + 1;
        while (child < end && database_context(db, child).parent == context)
            child = database_context_end(db, child);
        if (child != end)
            column_reject(db->contexts_size, context, "a subtree disagrees with its children");
    }
}

/* A number that is the same for two lists of values only if each context has the same sum. */
static uint64_t mix(uint32_t metric, uint32_t context, uint64_t amount)
{
    const uint64_t key = ((uint64_t)metric << 32 | context) * UINT64_C(0x9e3779b97f4a7c15);
    return (key ^ key >> 29) * 2 * amount + amount;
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
    for (uint64_t row = rows.start; row < rows.end; row++) {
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
static uint64_t check_metric(struct database *db, uint32_t metric)
{
    const uint32_t contexts = (uint32_t)db->overview.contexts;
    uint64_t mixed = 0, before = 0;
    for (uint32_t context = 0; context < contexts; context++) {
        const uint64_t after = database_sum_before(db, metric, context + 1);
        mixed += mix(metric, context, after - before);
        before = after;
    }
    if (before != db->overview.metrics[metric].total)
        column_reject(db->sums[metric], contexts, "the sum disagrees with the manifest");
    uint64_t *totals = memory_new(db->overview.threads, sizeof *totals);
    database_add_by_thread(db, metric, (struct range){ 0, contexts }, totals);
    for (uint32_t thread = 0; thread < db->overview.threads; thread++)
        if (totals[thread] != database_thread_total(db, thread, metric))
            column_reject(db->by_context_amount, 0, "values disagree with their thread's total");
    free(totals);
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

void database_check(struct database *db)
{
    column_file_verify(db->file, db->trace_blocks);
    check_dictionaries(db);
    database_load_tree(db, UINT32_MAX);
    check_tree(db);
    check_tables(db);
    uint64_t difference = 0;
    for (uint32_t thread = 0; thread < db->overview.threads && !database_damage(db) &&
                              progress_show("checking", thread, db->overview.threads);
         thread++)
        difference += check_thread(db, thread);
    for (uint32_t metric = 0; metric < db->overview.metric_count && !database_damage(db); metric++)
        difference -= check_metric(db, metric);
    progress_clear();
    if (difference)
        column_reject(db->by_thread_amount, 0, "the threads' values disagree with the sums");
}
