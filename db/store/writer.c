#include "db/store/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "db/store/column_writer.h"
#include "db/store/database.h"
#include "db/store/manifest.h"
#include "db/store/schema.h"
#include "db/store/trace_block.h"

/*
 * What the first screen reads here and there has small chunks. So has the trace of many threads,
 * of which a picture or a time range needs a block each.
 */
enum { SOME_ROWS = 4096, MANY_THREADS = 256 };

struct writer {
    char *folder;
    struct team *team;
    const struct overview *overview;
    struct writer_share before; /* of the earlier members */
    struct column_writer *file;
#define X(table, field, coding) struct new_column *table##_##field;
    SCHEMA(X)
#undef X
    struct new_column **sums; /* row c is the sum over the contexts before c */
    struct {
        uint32_t metric, context;
        uint64_t key, sum;
    } next_sum;
    struct cells {
        struct new_column *columns[MAX_FIELDS + 1];
    } * cells; /* by table */
    size_t cells_capacity;
    bool has_long_string;

    /* Of the current thread. */
    uint64_t *totals;
    uint64_t first_time, last_time, record_count;
    struct trace_record previous;
    struct trace_block *block;
    size_t block_rows;
    struct chunk_coder coder;
    struct buffer coded;
};

static size_t chunk_rows_of(const char *table)
{
    static const char *const scattered[] = { "strings", "scopes", "contexts" };
    for (size_t i = 0; i < LENGTH(scattered); i++)
        if (strcmp(table, scattered[i]) == 0)
            return SMALL_CHUNK_ROWS;
    return strcmp(table, "by_thread") == 0 || strcmp(table, "source_bytes") == 0 ? CHUNK_ROWS
                                                                                 : SOME_ROWS;
}

struct writer *writer_create(const char *folder, struct overview *overview,
                             struct writer_share share, struct team *team)
{
    struct writer *writer = memory_new(1, sizeof *writer);
    struct column_writer *file = column_writer_create(folder, COLUMNS_FILE, team);
    *writer = (struct writer){ .folder = memory_string(folder),
                               .team = team,
                               .overview = overview,
                               .file = file,
                               .sums = memory_new(overview->metric_count, sizeof *writer->sums),
                               .totals = memory_new(overview->metric_count, sizeof *writer->totals),
                               .block = memory_new(1, sizeof *writer->block) };
    writer->before.threads = team_sum_before(team, share.threads, &overview->threads);
    writer->before.records = team_sum_before(team, share.records, &overview->trace_records);
    writer->before.values = team_sum_before(team, share.values, &(uint64_t){ 0 });
    writer->before.points = team_sum_before(team, share.points, &(uint64_t){ 0 });
    writer->block_rows = overview->threads > MANY_THREADS ? SOME_ROWS : CHUNK_ROWS;
#define X(table, field, coding)                                                                    \
    writer->table##_##field =                                                                      \
        column_writer_add(file, #table "." #field, coding, chunk_rows_of(#table));
    SCHEMA(X)
#undef X
    for (size_t metric = 0; metric < overview->metric_count; metric++) {
        char name[32];
        snprintf(name, sizeof name, SUMS_COLUMN, metric);
        writer->sums[metric] =
            column_writer_add(file, name, CODING_DELTA | CODING_DICTIONARY, SMALL_CHUNK_ROWS);
    }
    return writer;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    column_writer_destroy(writer->file);
    chunk_coder_free(&writer->coder);
    buffer_free(&writer->coded);
    free(writer->block);
    free(writer->totals);
    free(writer->sums);
    free(writer->cells);
    free(writer->folder);
    free(writer);
}

bool writer_has_failed(const struct writer *writer)
{
    return column_writer_has_failed(writer->file);
}

static void append_bytes(struct new_column *bytes, struct new_column *ends, const uint8_t *text,
                         size_t size)
{
    for (size_t i = 0; i < size; i++)
        column_append(bytes, text[i]);
    column_append(ends, column_appended(bytes));
}

void writer_string(struct writer *writer, const char *text)
{
    writer->has_long_string |= strlen(text) > LONGEST_TEXT;
    append_bytes(writer->string_bytes_byte, writer->strings_end, (const uint8_t *)text,
                 strlen(text));
}

void writer_source(struct writer *writer, uint32_t file, const void *text, size_t size,
                   bool is_newer)
{
    column_append(writer->sources_file, file);
    column_append(writer->sources_is_newer, is_newer);
    append_bytes(writer->source_bytes_byte, writer->sources_end, text, size);
}

void writer_module(struct writer *writer, const struct module *module)
{
    column_append(writer->modules_name, module->name);
    column_append(writer->modules_path, module->path);
    column_append(writer->modules_id, module->id);
}

void writer_scope(struct writer *writer, const struct scope *scope)
{
    column_append(writer->scopes_kind, scope->kind);
    column_append(writer->scopes_name, scope->name);
    column_append(writer->scopes_file, scope->file);
    column_append(writer->scopes_line, scope->line);
    column_append(writer->scopes_module, scope->module);
    column_append(writer->scopes_function, scope->function);
    column_append(writer->scopes_address, scope->address);
    column_append(writer->scopes_widths, scope->widths);
}

void writer_context(struct writer *writer, const struct context *context, uint32_t size)
{
    column_append(writer->contexts_parent_distance,
                  column_appended(writer->contexts_size) - context->parent);
    column_append(writer->contexts_size, size);
    column_append(writer->contexts_kind, context->kind);
    column_append(writer->contexts_scope, context->scope);
    column_append(writer->contexts_call_file, context->call_file);
    column_append(writer->contexts_call_line, context->call_line);
}

void writer_symbol(struct writer *writer, uint32_t context)
{
    column_append(writer->symbols_context_plus_one, (uint32_t)(context + 1));
}

static uint32_t current_thread(const struct writer *writer)
{
    return (uint32_t)(writer->before.threads + column_appended(writer->threads_host));
}

static void end_block(struct writer *writer)
{
    struct trace_block *block = writer->block;
    const uint64_t start = block->times[0];
    if (!block->count)
        return;
    writer->coded.size = 0;
    trace_block_encode(&writer->coded, block, &writer->coder);
    column_append_chunk(writer->trace_blocks, block->count, start, &writer->coded);
    block->count = 0;
}

void writer_trace(struct writer *writer, const struct trace_record *record, bool is_idle)
{
    struct trace_block *block = writer->block;
    if ((writer->before.records + column_appended(writer->trace_blocks) + block->count) %
            COARSE_STEP ==
        0) {
        column_append(writer->coarse_time, record->time);
        column_append(writer->coarse_symbol, record->context);
    }
    /* An idle record repeats its neighbour's metric and weight, which then stay constant. */
    if (!is_idle)
        writer->previous = *record;
    if (!writer->record_count++)
        writer->first_time = record->time;
    writer->last_time = block->times[block->count] = record->time;
    block->symbols[block->count] = record->context;
    block->metrics[block->count] = writer->previous.metric;
    block->weights[block->count] = writer->previous.weight;
    if (++block->count == writer->block_rows)
        end_block(writer);
}

void writer_point(struct writer *writer, const struct point *point)
{
    column_append(writer->points_time, point->time);
    column_append(writer->points_value, point->value);
}

void writer_track(struct writer *writer, const struct track *track)
{
    column_append(writer->tracks_thread, current_thread(writer));
    column_append(writer->tracks_name, track->name);
    column_append(writer->tracks_unit, track->unit);
    column_append(writer->tracks_decimals, track->decimals);
    column_append(writer->tracks_is_cumulative, track->is_cumulative);
    column_append(writer->tracks_points_end,
                  writer->before.points + column_appended(writer->points_time));
}

static struct new_column *const *cells_of(struct writer *writer, size_t number,
                                          const struct table *table)
{
    writer->cells =
        memory_grow(writer->cells, &writer->cells_capacity, number + 1, sizeof *writer->cells);
    struct new_column **columns = writer->cells[number].columns;
    for (size_t i = 0; i <= table->field_count && !columns[i]; i++) {
        char name[48];
        snprintf(name, sizeof name, CELLS_COLUMN, number, i);
        const bool rises = !i || table->fields[i - 1].type == FIELD_TIME;
        columns[i] =
            column_writer_add(writer->file, name,
                              rises ? CODING_DELTA | CODING_FACTOR : CODING_DICTIONARY, SOME_ROWS);
    }
    return columns;
}

void writer_table(struct writer *writer, const struct table *table)
{
    cells_of(writer, column_appended(writer->tables_name), table);
    for (const struct field *field = table->fields; field < table->fields + table->field_count;
         field++) {
        column_append(writer->fields_name, field->name);
        column_append(writer->fields_type, field->type);
        column_append(writer->fields_unit, field->unit);
        column_append(writer->fields_decimals, field->decimals);
    }
    column_append(writer->tables_name, table->name);
    column_append(writer->tables_description, table->description);
    column_append(writer->tables_fields_end, column_appended(writer->fields_name));
}

void writer_row(struct writer *writer, uint32_t number, const struct table *table,
                const uint64_t *cells)
{
    struct new_column *const *columns = cells_of(writer, number, table);
    column_append(columns[0], current_thread(writer));
    for (size_t i = 0; i < table->field_count; i++)
        column_append(columns[i + 1], cells[i]);
}

void writer_thread_value(struct writer *writer, const struct value *value)
{
    column_append(writer->by_thread_metric, value->metric);
    column_append(writer->by_thread_context, value->context);
    column_append(writer->by_thread_amount, value->amount);
    writer->totals[value->metric] += value->amount;
}

uint32_t writer_thread(struct writer *writer, const struct thread *thread)
{
    const uint32_t number = current_thread(writer);
    end_block(writer);
    for (size_t metric = 0; metric < writer->overview->metric_count; metric++) {
        column_append(writer->thread_totals_amount, writer->totals[metric]);
        writer->totals[metric] = 0;
    }
    column_append(writer->threads_host, thread->host);
    column_append(writer->threads_program, thread->program);
    column_append(writer->threads_rank_plus_one, (uint32_t)thread->rank + 1);
    column_append(writer->threads_pid, thread->pid);
    column_append(writer->threads_number, thread->number);
    column_append(writer->threads_process_start, thread->process_start);
    column_append(writer->threads_label, thread->label);
    column_append(writer->threads_lane, thread->lane);
    column_append(writer->threads_is_gpu_stream, thread->is_gpu_stream);
    column_append(writer->threads_values_end,
                  writer->before.values + column_appended(writer->by_thread_amount));
    column_append(writer->threads_trace_end,
                  writer->before.records + column_appended(writer->trace_blocks));
    column_append(writer->threads_first_time, writer->first_time);
    column_append(writer->threads_last_time, writer->last_time);
    writer->first_time = writer->last_time = writer->record_count = 0;
    return number;
}

void writer_begin_keys(struct writer *writer, uint64_t first_key, uint64_t sum)
{
    writer->next_sum.metric = (uint32_t)(first_key / writer->overview->contexts);
    writer->next_sum.context = (uint32_t)(first_key % writer->overview->contexts);
    writer->next_sum.key = first_key;
    writer->next_sum.sum = sum;
}

/* A metric's last row, its total, waits until no value can come for its last context. */
static void close_metric(struct writer *writer)
{
    if (writer->next_sum.context == writer->overview->contexts) {
        column_append(writer->sums[writer->next_sum.metric++], writer->next_sum.sum);
        writer->next_sum.context = 0;
        writer->next_sum.sum = 0;
    }
}

static void extend_sums(struct writer *writer, uint64_t end_key)
{
    for (; writer->next_sum.key < end_key; writer->next_sum.key++, writer->next_sum.context++) {
        close_metric(writer);
        column_append(writer->sums[writer->next_sum.metric], writer->next_sum.sum);
    }
}

void writer_keyed_value(struct writer *writer, uint64_t key, uint32_t thread, uint64_t amount)
{
    extend_sums(writer, key + 1);
    writer->next_sum.sum += amount;
    column_append(writer->by_context_key, key);
    column_append(writer->by_context_thread, thread);
    column_append(writer->by_context_amount, amount);
}

void writer_end_keys(struct writer *writer, uint64_t end_key)
{
    extend_sums(writer, end_key);
    close_metric(writer);
}

/* The reader knows the limits, and what it would refuse must not replace a database. */
static bool can_be_read(const struct writer *writer, struct error *err)
{
    if (writer->has_long_string)
        return error_set(err, "a name has over 64 MiB, but a database holds at most that");
    struct database *db = database_open(writer->folder, err);
    const bool ok = db;
    database_close(db);
    return ok;
}

bool writer_finish(struct writer *writer, bool durable, struct error *err)
{
    const bool leads = !writer->team->member;
    struct buffer manifest = { 0 };
    if (leads) {
        manifest_format(&manifest, writer->overview);
        column_append(writer->manifest_checksum, hash_bytes(manifest.bytes, manifest.size, 0));
    }
    char *path = path_join(writer->folder, MANIFEST_FILE);
    bool ok = column_writer_finish(writer->file, durable, err);
    if (ok && leads)
        ok = file_create(path, manifest.bytes, manifest.size, durable, err) &&
             can_be_read(writer, err);
    free(path);
    buffer_free(&manifest);
    return team_agree(writer->team, ok, err);
}
