/* merge_write: hands the merged data to the store in its canonical order. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cursor.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/varint.h"
#include "db/merge/merge_private.h"
#include "db/store/writer.h"

enum {
    READ_SIZE = 1024 * 1024,
    BUCKETS = 4096,
    VALUES_PER_PASS = 8 * 1024 * 1024,
};

struct output {
    struct merge *merge;
    struct order order;
    struct writer *writer;
    struct buffer block;
    struct value *values; /* of one thread */
    size_t value_capacity;
    uint64_t bucket_width, bucket_sizes[BUCKETS]; /* values by metric and context */
};

static void copy_source(struct output *out, uint32_t file, struct source_file source)
{
    struct mapped_file text;
    struct error missing; /* as the sources of most system libraries are */
    if (!file_map(&text, source.path, &missing))
        return;
    if (text.size <= LARGEST_SOURCE)
        writer_source(out->writer, file, text.bytes, text.size, source.is_newer);
    else
        merge_note(out->merge, "%s is larger than 16 MiB and was not copied", source.path);
    file_unmap(&text);
}

static void write_code(struct output *out)
{
    const struct merge *merge = out->merge;
    const struct order *order = &out->order;
    for (uint32_t i = 0; i < merge->strings.count; i++) {
        const uint32_t string = order->strings.provisional[i];
        writer_string(out->writer, merge->strings.texts[string]);
        if (string < merge->source_capacity && merge->sources[string].path)
            copy_source(out, i, merge->sources[string]);
    }
    const struct module *modules = merge->modules.keys;
    for (uint32_t i = 0; i < merge->modules.count; i++)
        writer_module(out->writer, &modules[order->modules.provisional[i]]);
    const struct scope *scopes = merge->scopes.keys;
    for (uint32_t i = 0; i < merge->scopes.count; i++)
        writer_scope(out->writer, &scopes[order->scopes.provisional[i]]);
    const struct context *contexts = merge->contexts.keys;
    for (uint32_t i = 0; i < merge->contexts.count; i++) {
        const uint32_t context = order->contexts.provisional[i];
        writer_context(out->writer, &contexts[context], order->subtree_sizes[context]);
    }
    const struct table *tables = merge->tables.keys;
    for (uint32_t i = 0; i < merge->tables.count; i++)
        writer_table(out->writer, &tables[order->tables.provisional[i]]);
}

/* Part of the temporary file; empty after a failure. */
static struct cursor read_spill(struct output *out, uint64_t start, uint64_t size)
{
    uint8_t *bytes = buffer_room(&out->block, size);
    for (uint64_t done = 0; done < size && !out->merge->spill_failure;) {
        const ssize_t got =
            pread(out->merge->spill_fd, bytes + done, size - done, (off_t)(start + done));
        if (got <= 0)
            out->merge->spill_failure = got ? errno : EIO;
        done += (uint64_t)got;
    }
    return cursor_over(bytes, out->merge->spill_failure ? 0 : size);
}

static void write_trace(struct output *out, const struct spilled_thread *thread)
{
    uint64_t time = 0;
    for (uint64_t at = thread->trace_start; at < thread->rows_start;) {
        const bool is_last = thread->rows_start - at <= READ_SIZE;
        struct cursor in = read_spill(out, at, is_last ? thread->rows_start - at : READ_SIZE);
        const uint8_t *start = in.at;
        if (!cursor_left(&in))
            return;
        while (cursor_left(&in) > (is_last ? 0 : 4 * VARINT_MAX)) {
            time += cursor_varint(&in);
            struct trace_record record = { .time = time - out->merge->overview.start,
                                           .context = (uint32_t)cursor_varint(&in) - 1 };
            if (record.context != TRACE_IDLE) {
                record.context = out->order.contexts.final[record.context];
                record.metric = (uint32_t)cursor_varint(&in);
                record.weight = cursor_varint(&in);
            }
            writer_trace(out->writer, &record);
        }
        at += (uint64_t)(in.at - start);
    }
}

static void write_rows(struct output *out, const struct spilled_thread *thread)
{
    struct cursor in =
        read_spill(out, thread->rows_start, thread->values_start - thread->rows_start);
    while (cursor_left(&in)) {
        const uint64_t number = cursor_varint(&in);
        const struct table *table = (const struct table *)out->merge->tables.keys + number;
        uint64_t cells[MAX_FIELDS];
        for (size_t i = 0; i < table->field_count; i++) {
            const uint64_t cell = cursor_varint(&in), type = table->fields[i].type;
            cells[i] = type == FIELD_TEXT      ? out->order.strings.final[cell]
                       : type == FIELD_CONTEXT ? out->order.contexts.final[cell]
                       : type == FIELD_TIME    ? cell - out->merge->overview.start
                                               : cell;
        }
        writer_row(out->writer, out->order.tables.final[number], cells);
    }
}

static void write_tracks(struct output *out, const struct spilled_thread *thread)
{
    for (size_t i = 0; i < thread->track_count; i++) {
        const struct spilled_track *spilled = &out->merge->tracks[thread->first_track + i];
        struct cursor in = read_spill(out, spilled->start, spilled->end - spilled->start);
        while (cursor_left(&in)) {
            const uint64_t time = cursor_varint(&in) - out->merge->overview.start;
            writer_point(out->writer, &(struct point){ time, cursor_varint(&in) });
        }
        struct track track = spilled->track;
        track.name = out->order.strings.final[track.name];
        track.unit = out->order.strings.final[track.unit];
        writer_track(out->writer, &track);
    }
}

static void load_values(struct output *out, const struct spilled_thread *thread)
{
    struct cursor in = read_spill(out, thread->values_start, thread->end - thread->values_start);
    out->values =
        memory_grow(out->values, &out->value_capacity, thread->value_count, sizeof *out->values);
    for (uint64_t i = 0; i < thread->value_count; i++) {
        out->values[i].context = out->order.contexts.final[cursor_varint(&in)];
        out->values[i].metric = (uint32_t)cursor_varint(&in);
        out->values[i].amount = cursor_varint(&in);
    }
}

static size_t bucket_of(const struct output *out, const struct value *value)
{
    return ((uint64_t)value->metric * out->merge->contexts.count + value->context) /
           out->bucket_width;
}

static int compare_values(const void *left, const void *right)
{
    const struct value *a = left, *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->context, b->context);
}

static void write_threads(struct output *out)
{
    struct merge *merge = out->merge;
    /* A run without any rank is its own rank 0. */
    const bool is_serial = merge->threads[0].thread.rank == NO_RANK;
    int32_t previous_rank = NO_RANK;
    for (size_t i = 0; i < merge->thread_count; i++) {
        const struct spilled_thread *spilled = &merge->threads[i];
        progress_show("writing threads", i, merge->thread_count);
        write_trace(out, spilled);
        write_rows(out, spilled);
        write_tracks(out, spilled);
        load_values(out, spilled);
        memory_sort(out->values, spilled->value_count, sizeof *out->values, compare_values);
        for (uint64_t v = 0; v < spilled->value_count; v++)
            out->bucket_sizes[bucket_of(out, &out->values[v])]++;
        struct thread thread = spilled->thread;
        thread.process_start -= merge->overview.start;
        if (is_serial)
            thread.rank = 0;
        merge->overview.ranks += thread.rank != previous_rank && thread.rank != NO_RANK;
        previous_rank = thread.rank;
        writer_thread(out->writer, &thread, out->values, spilled->value_count);
    }
}

struct placed_value {
    struct value value;
    uint32_t thread;
};

static int compare_placed(const void *left, const void *right)
{
    const struct placed_value *a = left, *b = right;
    const int by_value = compare_values(&a->value, &b->value);
    return by_value ? by_value : COMPARE(a->thread, b->thread);
}

/* Writes the values of the buckets [first, last) by context, in one pass over all threads. */
static void transpose(struct output *out, size_t first, size_t last, size_t count)
{
    struct placed_value *placed = memory_new(count, sizeof *placed);
    size_t found = 0;
    for (uint32_t thread = 0; thread < out->merge->thread_count; thread++) {
        const struct spilled_thread *spilled = &out->merge->threads[thread];
        load_values(out, spilled);
        for (uint64_t v = 0; v < spilled->value_count && found < count; v++) {
            const size_t bucket = bucket_of(out, &out->values[v]);
            if (bucket >= first && bucket < last)
                placed[found++] = (struct placed_value){ out->values[v], thread };
        }
    }
    memory_sort(placed, found, sizeof *placed, compare_placed);
    for (size_t i = 0; i < found; i++)
        writer_context_value(out->writer, placed[i].thread, &placed[i].value);
    free(placed);
}

static void write_by_context(struct output *out)
{
    for (size_t first = 0, last = 0; first < BUCKETS; first = last) {
        size_t count = out->bucket_sizes[last++];
        while (last < BUCKETS && count + out->bucket_sizes[last] <= VALUES_PER_PASS)
            count += out->bucket_sizes[last++];
        progress_show("writing contexts", first, BUCKETS);
        transpose(out, first, last, count);
    }
}

bool merge_write(struct merge *merge, bool durable, struct error *err)
{
    struct overview *overview = &merge->overview;
    struct output out = {
        .merge = merge,
        .writer = writer_create(merge->folder, overview->metric_count, merge->contexts.count, err),
        .bucket_width = overview->metric_count * merge->contexts.count / BUCKETS + 1,
    };
    if (!out.writer)
        return false;
    merge_flush(merge);
    order_create(&out.order, merge);
    write_code(&out);
    write_threads(&out);
    write_by_context(&out);
    overview->duration = merge->end_time - overview->start;
    overview->notes = merge->notes.texts;
    overview->note_count = merge->notes.count;
    const bool ok = merge->spill_failure ? error_set(err, "%s: cannot write there: %s",
                                                     merge->folder, strerror(merge->spill_failure))
                                         : writer_finish(out.writer, overview, durable, err);
    writer_destroy(out.writer);
    order_destroy(&out.order);
    buffer_free(&out.block);
    free(out.values);
    return ok;
}
