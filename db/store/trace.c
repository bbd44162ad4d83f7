/* Reads the trace, a block at a time. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/search.h"
#include "db/store/database_private.h"

void trace_reader_free(struct trace_reader *reader)
{
    if (reader)
        free(reader->contexts);
    free(reader);
}

struct range database_trace(struct database *db, uint32_t thread)
{
    return database_range(db->threads_trace_end, thread, db->trace_blocks);
}

struct range database_trace_times(struct database *db, uint32_t thread)
{
    return (struct range){ column_get(db->threads_first_time, thread),
                           column_get(db->threads_last_time, thread) };
}

uint32_t database_symbol_count(struct database *db)
{
    struct column *symbols = db->symbols_context_plus_one;
    if (db->trace->contexts)
        return db->trace->symbol_count;
    const bool is_possible = symbols->rows <= db->contexts_size->rows + 1;
    if (!is_possible)
        column_reject(symbols, 0, "there are more symbols than contexts");
    db->trace->symbol_count = is_possible && symbols->rows ? (uint32_t)symbols->rows : 1;
    db->trace->contexts = memory_new(db->trace->symbol_count, sizeof *db->trace->contexts);
    for (uint64_t i = 0; is_possible && i < symbols->rows; i++)
        db->trace->contexts[i] = database_below(symbols, i, db->contexts_size->rows + 1) - 1;
    return db->trace->symbol_count;
}

uint32_t database_symbol_context(struct database *db, uint64_t symbol)
{
    if (!db->trace->contexts)
        database_symbol_count(db);
    const uint32_t context = db->trace->contexts[symbol];
    return db->original && context != TRACE_IDLE ? db->shape.places[context] : context;
}

static bool is_valid(struct database *db, const struct trace_block *block)
{
    bool is_beyond = false;
    const uint64_t symbols = database_symbol_count(db), metrics = db->overview.metric_count;
    for (size_t i = 0; i < block->count; i++)
        is_beyond |= (block->symbols[i] >= symbols) | (block->metrics[i] >= metrics);
    return !is_beyond;
}

static void load_block(struct database *db, uint64_t row, bool with_times)
{
    struct trace_reader *reader = db->trace;
    struct trace_block *block = &reader->block;
    const struct stored_chunk stored = column_stored_chunk(db->trace_blocks, row);
    reader->first_row = stored.first_row;
    reader->has_times = with_times;
    block->count = stored.rows;
    block->times[0] = stored.first_value;
    if (stored.bytes &&
        trace_block_decode(block, stored.bytes, stored.size, with_times,
                           column_file_coder(db->file)) &&
        is_valid(db, block))
        return;
    column_reject(db->trace_blocks, row, "a block is malformed");
    reader->first_row = row;
    block->count = 1;
    block->times[0] = block->symbols[0] = block->metrics[0] = block->weights[0] = 0;
}

struct trace_run database_trace_run(struct database *db, struct range rows, bool with_times)
{
    const struct trace_reader *reader = db->trace;
    const struct trace_block *block = &reader->block;
    if (rows.start - reader->first_row >= block->count || (with_times && !reader->has_times))
        load_block(db, rows.start, with_times);
    const size_t at = rows.start - reader->first_row, wanted = rows.end - rows.start;
    return (struct trace_run){ .count = wanted < block->count - at ? wanted : block->count - at,
                               .times = block->times + at,
                               .metrics = block->metrics + at,
                               .weights = block->weights + at,
                               .symbols = block->symbols + at };
}

struct trace_record database_trace_record(struct database *db, uint64_t row)
{
    const struct trace_run run = database_trace_run(db, (struct range){ row, row + 1 }, true);
    const uint32_t context = database_symbol_context(db, *run.symbols);
    return context == TRACE_IDLE
               ? (struct trace_record){ .time = *run.times, .context = context }
               : (struct trace_record){ *run.times, context, (uint32_t)*run.metrics, *run.weights };
}

struct range database_trace_near(struct database *db, struct range within, uint64_t time)
{
    column_narrow(db->trace_blocks, &within.start, &within.end, time);
    return within;
}

uint64_t database_trace_search(struct database *db, struct range within, uint64_t time)
{
    within = database_trace_near(db, within, time);
    struct bisection at = bisection_of(within.start, within.end);
    while (at.low < at.high)
        bisection_step(&at, database_trace_record(db, at.middle).time < time);
    return at.high;
}

struct range database_coarse_trace(struct database *db, uint32_t thread)
{
    const struct range rows = database_trace(db, thread);
    return (struct range){ (rows.start + COARSE_STEP - 1) / COARSE_STEP,
                           (rows.end + COARSE_STEP - 1) / COARSE_STEP };
}

uint64_t database_coarse_search(struct database *db, struct range within, uint64_t time)
{
    return column_search(db->coarse_time, within.start, within.end, time);
}

uint64_t database_coarse_time(struct database *db, uint64_t row)
{
    return column_get(db->coarse_time, row);
}

uint32_t database_coarse_symbol(struct database *db, uint64_t row)
{
    return database_below(db->coarse_symbol, row, database_symbol_count(db));
}
