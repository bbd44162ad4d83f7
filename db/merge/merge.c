#include "db/merge/merge.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/merge/merge_private.h"

enum { FLUSH_SIZE = 1024 * 1024 };

struct merge *merge_create(const char *folder, struct error *err)
{
    char *path = path_join(folder, "values-XXXXXX");
    const int fd = mkstemp(path);
    if (fd < 0)
        error_format(err, "%s: cannot write there: %s", folder, strerror(errno));
    else
        unlink(path);
    free(path);
    if (fd < 0)
        return NULL;
    struct merge *merge = memory_new(1, sizeof *merge);
    *merge = (struct merge){ .folder = memory_string(folder),
                             .overview = { .command = "", .origin = "", .start = UINT64_MAX },
                             .modules.key_size = sizeof(struct module),
                             .scopes.key_size = sizeof(struct scope),
                             .contexts.key_size = sizeof(struct context),
                             .tables.key_size = sizeof(struct table),
                             .value_keys.key_size = 2 * sizeof(uint32_t),
                             .spill_fd = fd };
    merge_string(merge, "");
    merge_module(merge, &(struct module){ 0 });
    merge_scope(merge, &(struct scope){ .kind = KIND_ROOT });
    merge_context(merge, &(struct context){ .kind = KIND_ROOT });
    return merge;
}

void merge_destroy(struct merge *merge)
{
    if (!merge)
        return;
    close(merge->spill_fd);
    string_table_free(&merge->strings);
    string_table_free(&merge->metric_names);
    string_table_free(&merge->notes);
    key_table_free(&merge->modules);
    key_table_free(&merge->scopes);
    key_table_free(&merge->contexts);
    key_table_free(&merge->tables);
    buffer_free(&merge->rows);
    key_table_free(&merge->value_keys);
    arena_free(&merge->texts);
    buffer_free(&merge->pending);
    free(merge->overview.metrics);
    free(merge->sources);
    free(merge->threads);
    free(merge->tracks);
    free(merge->amounts);
    free(merge->folder);
    free(merge);
}

uint32_t merge_string(struct merge *merge, const char *text)
{
    return string_table_add(&merge->strings, text);
}

const char *merge_text(const struct merge *merge, uint32_t string)
{
    return merge->strings.texts[string];
}

uint32_t merge_module(struct merge *merge, const struct module *module)
{
    return key_table_add(&merge->modules, module);
}

uint32_t merge_scope(struct merge *merge, const struct scope *scope)
{
    return key_table_add(&merge->scopes, scope);
}

uint32_t merge_context(struct merge *merge, const struct context *context)
{
    return key_table_add(&merge->contexts, context);
}

uint32_t merge_table(struct merge *merge, const struct table *table)
{
    return key_table_add(&merge->tables, table);
}

static const char *keep(struct merge *merge, const char *text)
{
    return arena_string(&merge->texts, text, strlen(text));
}

uint32_t merge_metric(struct merge *merge, const struct metric *metric)
{
    struct overview *overview = &merge->overview;
    char *key = memory_printf("%u %s %s", metric->decimals, metric->unit, metric->name);
    const uint32_t number = string_table_add(&merge->metric_names, key);
    free(key);
    if (number < overview->metric_count)
        return number;
    overview->metrics =
        memory_grow(overview->metrics, &merge->metric_capacity, number + 1, sizeof *metric);
    overview->metrics[overview->metric_count++] =
        (struct metric){ .name = keep(merge, metric->name),
                         .unit = keep(merge, metric->unit),
                         .description = keep(merge, metric->description),
                         .decimals = metric->decimals };
    return number;
}

void merge_source_file(struct merge *merge, uint32_t file, const char *path, bool is_newer)
{
    merge->sources =
        memory_grow(merge->sources, &merge->source_capacity, file + 1, sizeof *merge->sources);
    if (!merge->sources[file].path)
        merge->sources[file] = (struct source_file){ keep(merge, path), is_newer };
}

void merge_note(struct merge *merge, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    string_table_add(&merge->notes, text);
}

void merge_span(struct merge *merge, uint64_t start, uint64_t end, const char *command)
{
    struct overview *overview = &merge->overview;
    if (start < overview->start ||
        (start == overview->start && strcmp(command, overview->command) < 0)) {
        overview->start = start;
        overview->command = keep(merge, command);
    }
    if (end > merge->end_time)
        merge->end_time = end;
}

void merge_trace_kind(struct merge *merge, enum trace_kind kind)
{
    merge->overview.trace_kind = kind;
}

void merge_hide_metrics(struct merge *merge, size_t count)
{
    merge->overview.hidden_metrics = count;
}

void merge_origin(struct merge *merge, const char *origin)
{
    merge->overview.origin = keep(merge, origin);
}

void merge_count_samples(struct merge *merge, uint64_t taken, uint64_t partial, uint64_t lost)
{
    merge->overview.samples += taken;
    merge->overview.partial_stacks += partial;
    merge->overview.lost_samples += lost;
}

void merge_flush(struct merge *merge)
{
    if (!merge->spill_failure &&
        !file_write_all(merge->spill_fd, merge->pending.bytes, merge->pending.size))
        merge->spill_failure = errno;
    merge->spilled += merge->pending.size;
    merge->pending.size = 0;
}

static uint64_t spill_position(struct merge *merge)
{
    if (merge->pending.size >= FLUSH_SIZE)
        merge_flush(merge);
    return merge->spilled + merge->pending.size;
}

void merge_begin_thread(struct merge *merge, const struct thread *thread)
{
    merge->threads = memory_grow(merge->threads, &merge->thread_capacity, merge->thread_count + 1,
                                 sizeof *merge->threads);
    merge->threads[merge->thread_count++] = (struct spilled_thread){
        .thread = *thread, .trace_start = spill_position(merge), .first_track = merge->track_count
    };
    merge->trace_time = 0;
}

void merge_value(struct merge *merge, const struct value *value)
{
    const uint32_t known = merge->value_keys.count;
    const uint32_t number =
        key_table_add(&merge->value_keys, (uint32_t[]){ value->context, value->metric });
    if (number == known) {
        merge->amounts =
            memory_grow(merge->amounts, &merge->amount_capacity, known + 1, sizeof *merge->amounts);
        merge->amounts[number] = 0;
    }
    merge->amounts[number] += value->amount;
}

void merge_trace(struct merge *merge, const struct trace_record *record)
{
    buffer_varint(&merge->pending, record->time - merge->trace_time);
    buffer_varint(&merge->pending, (uint32_t)(record->context + 1));
    merge->trace_time = record->time;
    if (record->time > merge->end_time)
        merge->end_time = record->time;
    if (record->context != TRACE_IDLE) {
        buffer_varint(&merge->pending, record->metric);
        buffer_varint(&merge->pending, record->weight);
        if (record->weight)
            merge_value(merge, &(struct value){ record->context, record->metric, record->weight });
    }
    spill_position(merge);
}

void merge_row(struct merge *merge, uint32_t table, const uint64_t *cells)
{
    buffer_varint(&merge->rows, table);
    for (size_t i = 0; i < ((const struct table *)merge->tables.keys)[table].field_count; i++)
        buffer_varint(&merge->rows, cells[i]);
}

void merge_end_thread(struct merge *merge)
{
    struct spilled_thread *thread = &merge->threads[merge->thread_count - 1];
    const uint32_t(*keys)[2] = merge->value_keys.keys;
    thread->rows_start = spill_position(merge);
    buffer_add(&merge->pending, merge->rows.bytes, merge->rows.size);
    merge->rows.size = 0;
    thread->values_start = spill_position(merge);
    for (uint32_t i = 0; i < merge->value_keys.count; i++) {
        if (!merge->amounts[i])
            continue;
        buffer_varint(&merge->pending, keys[i][0]);
        buffer_varint(&merge->pending, keys[i][1]);
        buffer_varint(&merge->pending, merge->amounts[i]);
        thread->value_count++;
    }
    thread->end = spill_position(merge);
    key_table_free(&merge->value_keys);
}

void merge_track(struct merge *merge, const struct track *track, const struct point *points,
                 size_t count)
{
    const uint64_t start = spill_position(merge);
    for (size_t i = 0; i < count; i++) {
        buffer_varint(&merge->pending, points[i].time);
        buffer_varint(&merge->pending, points[i].value);
        if (points[i].time > merge->end_time)
            merge->end_time = points[i].time;
    }
    merge->tracks = memory_grow(merge->tracks, &merge->track_capacity, merge->track_count + 1,
                                sizeof *merge->tracks);
    merge->tracks[merge->track_count++] =
        (struct spilled_track){ *track, start, spill_position(merge) };
    merge->threads[merge->thread_count - 1].track_count++;
}
