#include "db/store/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "db/store/column_writer.h"
#include "db/store/manifest.h"
#include "db/store/schema.h"

struct writer {
    char *folder;
    struct column_writer *file;
#define X(table, field, coding) struct new_column *table##_##field;
    SCHEMA(X)
#undef X
    uint32_t context_count;
    size_t metric_count;
    struct sums {
        struct new_column *column; /* row c is the sum over the contexts before c */
        uint64_t total;
    } * sums;
    struct cells {
        struct new_column *columns[MAX_FIELDS + 1];
        size_t field_count;
    } * cells; /* by table */
    bool overflowed;
    struct trace_record previous;
};

struct writer *writer_create(const char *folder, size_t metric_count, uint32_t context_count,
                             struct error *err)
{
    if (metric_count > MAX_METRICS) {
        error_format(err, "there are %zu metrics, but a database holds at most %d", metric_count,
                     MAX_METRICS);
        return NULL;
    }
    char *path = path_join(folder, COLUMNS_FILE);
    struct column_writer *file = column_writer_create(path, err);
    free(path);
    if (!file)
        return NULL;
    struct writer *writer = memory_new(1, sizeof *writer);
    *writer = (struct writer){ .folder = memory_string(folder),
                               .file = file,
                               .context_count = context_count,
                               .metric_count = metric_count,
                               .sums = memory_new(metric_count, sizeof *writer->sums) };
#define X(table, field, coding)                                                                    \
    writer->table##_##field = column_writer_add(file, #table "." #field, coding);
    SCHEMA(X)
#undef X
    for (size_t metric = 0; metric < metric_count; metric++) {
        char name[32];
        snprintf(name, sizeof name, SUMS_COLUMN, metric);
        writer->sums[metric].column =
            column_writer_add(file, name, CODING_DELTA | CODING_DICTIONARY);
    }
    return writer;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    column_writer_destroy(writer->file);
    free(writer->sums);
    free(writer->cells);
    free(writer->folder);
    free(writer);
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

void writer_trace(struct writer *writer, const struct trace_record *record)
{
    /* An idle record repeats its neighbour's metric and weight, which then stay constant. */
    if (record->context != TRACE_IDLE)
        writer->previous = *record;
    column_append(writer->trace_time, record->time);
    column_append(writer->trace_context_plus_one, (uint32_t)(record->context + 1));
    column_append(writer->trace_metric, writer->previous.metric);
    column_append(writer->trace_weight, writer->previous.weight);
}

void writer_point(struct writer *writer, const struct point *point)
{
    column_append(writer->points_time, point->time);
    column_append(writer->points_value, point->value);
}

void writer_track(struct writer *writer, const struct track *track)
{
    column_append(writer->tracks_thread, column_appended(writer->threads_host));
    column_append(writer->tracks_name, track->name);
    column_append(writer->tracks_unit, track->unit);
    column_append(writer->tracks_decimals, track->decimals);
    column_append(writer->tracks_is_cumulative, track->is_cumulative);
    column_append(writer->tracks_points_end, column_appended(writer->points_time));
}

void writer_table(struct writer *writer, const struct table *table)
{
    const size_t number = column_appended(writer->tables_name);
    writer->cells = memory_resize(writer->cells, number + 1, sizeof *writer->cells);
    writer->cells[number].field_count = table->field_count;
    for (size_t i = 0; i <= table->field_count; i++) {
        char name[48];
        snprintf(name, sizeof name, CELLS_COLUMN, number, i);
        const bool rises = !i || table->fields[i - 1].type == FIELD_TIME;
        writer->cells[number].columns[i] = column_writer_add(
            writer->file, name, rises ? CODING_DELTA | CODING_FACTOR : CODING_DICTIONARY);
    }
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

void writer_row(struct writer *writer, uint32_t table, const uint64_t *cells)
{
    const struct cells *own = &writer->cells[table];
    column_append(own->columns[0], column_appended(writer->threads_host));
    for (size_t i = 0; i < own->field_count; i++)
        column_append(own->columns[i + 1], cells[i]);
}

void writer_thread(struct writer *writer, const struct thread *thread, const struct value *values,
                   size_t count)
{
    const struct value *value = values;
    for (size_t metric = 0; metric < writer->metric_count; metric++) {
        uint64_t total = 0;
        for (; count && value->metric == metric; value++, count--) {
            column_append(writer->by_thread_metric, metric);
            column_append(writer->by_thread_context, value->context);
            column_append(writer->by_thread_amount, value->amount);
            total += value->amount;
        }
        column_append(writer->thread_totals_amount, total);
    }
    column_append(writer->threads_host, thread->host);
    column_append(writer->threads_program, thread->program);
    column_append(writer->threads_rank_plus_one, (uint32_t)thread->rank + 1);
    column_append(writer->threads_pid, thread->pid);
    column_append(writer->threads_number, thread->number);
    column_append(writer->threads_process_start, thread->process_start);
    column_append(writer->threads_label, thread->label);
    column_append(writer->threads_is_gpu_stream, thread->is_gpu_stream);
    column_append(writer->threads_values_end, column_appended(writer->by_thread_amount));
    column_append(writer->threads_trace_end, column_appended(writer->trace_time));
}

static void extend_sums(struct sums *sums, uint32_t context)
{
    while (column_appended(sums->column) <= context)
        column_append(sums->column, sums->total);
}

void writer_context_value(struct writer *writer, uint32_t thread, const struct value *value)
{
    struct sums *sums = &writer->sums[value->metric];
    extend_sums(sums, value->context);
    writer->overflowed |= __builtin_add_overflow(sums->total, value->amount, &sums->total);
    column_append(writer->by_context_key,
                  (uint64_t)value->metric * writer->context_count + value->context);
    column_append(writer->by_context_thread, thread);
    column_append(writer->by_context_amount, value->amount);
}

bool writer_finish(struct writer *writer, struct overview *overview, bool durable,
                   struct error *err)
{
    if (writer->overflowed)
        return error_set(err, "a metric's total does not fit in 64 bits; build fewer runs at once");
    for (size_t metric = 0; metric < writer->metric_count; metric++) {
        extend_sums(&writer->sums[metric], writer->context_count);
        overview->metrics[metric].total = writer->sums[metric].total;
    }
    overview->contexts = writer->context_count;
    overview->threads = column_appended(writer->threads_host);
    overview->trace_records = column_appended(writer->trace_time);
    struct buffer manifest = { 0 };
    manifest_format(&manifest, overview);
    column_append(writer->manifest_checksum, hash_bytes(manifest.bytes, manifest.size, 0));
    char *path = path_join(writer->folder, MANIFEST_FILE);
    const bool ok = file_replace(path, manifest.bytes, manifest.size, err) &&
                    column_writer_finish(writer->file, durable, err);
    free(path);
    buffer_free(&manifest);
    return ok;
}
