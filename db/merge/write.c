/* merge_write: hands the merged data to the store in its canonical order. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/text.h"
#include "common/varint.h"
#include "db/merge/merge_private.h"
#include "db/merge/transpose.h"
#include "db/store/database.h"

enum { READ_SIZE = 1024 * 1024, BATCH = 256, MOST_NOTES = 200, MOST_SOURCE_BYTES = 1 << 30 };

struct output {
    struct merge *merge;
    struct overview overview; /* as it is written; whole only for the leader */
    struct string_table notes, metric_names;
    const char *first_newer; /* of the sources that are newer than their binaries */
    size_t newer_count, source_bytes;
    struct order order; /* the leader's */
    struct numbers numbers;
    struct writer *writer;
    struct transposer *transposer;
    struct buffer block;
    struct keyed_value *values; /* of one thread */
    size_t value_capacity;
};

__attribute__((format(printf, 2, 3))) static void add_note(struct output *out, const char *format,
                                                           ...)
{
    char text[LONGEST_NOTE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    string_table_add(&out->notes, text);
}

static void copy_source(struct output *out, uint32_t file, struct source_file source)
{
    struct mapped_file text;
    struct error missing; /* as the sources of most system libraries are */
    if (!file_map(&text, source.path, &missing))
        return;
    if (source.is_newer && !out->newer_count++)
        out->first_newer = source.path;
    if (text.size > LARGEST_SOURCE && out->notes.count < 2 * MOST_NOTES)
        add_note(out, "%s is larger than 16 MiB and was not copied", source.path);
    else if (text.size > LARGEST_SOURCE || (out->source_bytes += text.size) > MOST_SOURCE_BYTES)
        add_note(
            out,
            "more sources were not copied: a database holds 1 GiB of them, and 16 MiB of each");
    else
        writer_source(out->writer, file, text.bytes, text.size, source.is_newer);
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
    if (out->newer_count)
        add_note(out,
                 out->newer_count > 1
                     ? "%s is newer than its measured binary, as are %zu more sources, so their "
                       "lines may not match"
                     : "%s is newer than its measured binary, so its lines may not match",
                 out->first_newer, out->newer_count - 1);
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
    for (uint32_t i = 0;
         i <= merge->contexts.count && merge->record_counts[order->symbols.provisional[i]]; i++) {
        const uint32_t context_plus_one = order->symbols.provisional[i];
        writer_symbol(out->writer,
                      context_plus_one ? order->contexts.final[context_plus_one - 1] : TRACE_IDLE);
    }
}

/* Runs with different collectors can have metrics of one name that differ in kind. */
static void name_apart(struct output *out, struct metric *metric)
{
    const char *own = metric->name;
    uint32_t known = out->metric_names.count, copy = 1;
    while (string_table_add(&out->metric_names, metric->name) < known) {
        char *name = memory_printf("%s (%u)", own, (unsigned)++copy);
        metric->name = arena_string(&out->merge->texts, name, strlen(name));
        free(name);
    }
    if (copy > 1)
        add_note(out, "'%.200s' was measured in different ways, and '%.200s' has a part of it", own,
                 metric->name);
}

/* Thousands of logs can each have one, and the last ones sum up. */
static void describe_run(struct output *out, const uint64_t *totals)
{
    const struct merge *merge = out->merge;
    const uint32_t count = merge->notes.texts.count;
    for (uint32_t i = 0; i < count; i++) {
        if (count <= MOST_NOTES || i < MOST_NOTES / 2 || i >= count - MOST_NOTES / 2)
            add_note(out, "%s", merge->notes.texts.texts[out->order.notes.provisional[i]]);
        else
            add_note(out, "%u more notes are left out here", (unsigned)(count - MOST_NOTES));
    }
    out->overview.duration = merge->end_time - merge->overview.start;
    out->overview.metrics = memory_new(merge->overview.metric_count, sizeof(struct metric));
    for (size_t i = 0; i < merge->overview.metric_count; i++) {
        out->overview.metrics[i] = merge->overview.metrics[out->order.metrics.provisional[i]];
        out->overview.metrics[i].total = totals[i];
        name_apart(out, &out->overview.metrics[i]);
    }
}

/* Part of the temporary file; empty after a failure. */
static struct cursor read_spill(struct output *out, uint64_t start, uint64_t end)
{
    out->block.size = 0;
    spill_read(&out->merge->spill, start, end, &out->block);
    return team_read(&out->block);
}

/* Numbers are looked up in a loop of their own, where their cache misses overlap. */
static void write_records(struct output *out, struct trace_record *records, size_t count)
{
    uint32_t symbols[BATCH];
    for (size_t i = 0; i < count; i++)
        symbols[i] = out->numbers.of[OF_SYMBOLS][records[i].context];
    for (size_t i = 0; i < count; i++) {
        const bool is_idle = !records[i].context;
        records[i].context = symbols[i];
        writer_trace(out->writer, &records[i], is_idle);
    }
}

static void write_trace(struct output *out, const struct spilled_thread *thread)
{
    struct trace_record records[BATCH]; /* with contexts plus one */
    size_t count = 0;
    uint64_t time = 0 - out->overview.start;
    for (uint64_t at = thread->trace_start; at < thread->rows_start;) {
        const bool is_last = thread->rows_start - at <= READ_SIZE;
        struct cursor in = read_spill(out, at, is_last ? thread->rows_start : at + READ_SIZE);
        const uint8_t *start = in.at;
        if (!cursor_left(&in))
            return;
        while (cursor_left(&in) > (is_last ? 0 : 4 * VARINT_MAX)) {
            struct trace_record *record = &records[count++];
            record->time = time += cursor_varint(&in);
            record->context = (uint32_t)cursor_varint(&in);
            record->metric = record->context ? out->numbers.of[OF_METRICS][cursor_varint(&in)] : 0;
            record->weight = record->context ? cursor_varint(&in) : 0;
            if (count == BATCH) {
                write_records(out, records, count);
                count = 0;
            }
        }
        at += (uint64_t)(in.at - start);
    }
    write_records(out, records, count);
}

static void write_rows(struct output *out, const struct spilled_thread *thread)
{
    struct cursor in = read_spill(out, thread->rows_start, thread->values_start);
    while (cursor_left(&in)) {
        const uint64_t number = cursor_varint(&in);
        const struct table *table = (const struct table *)out->merge->tables.keys + number;
        uint64_t cells[MAX_FIELDS];
        for (size_t i = 0; i < table->field_count; i++) {
            const uint64_t cell = cursor_varint(&in), type = table->fields[i].type;
            cells[i] = type == FIELD_TEXT      ? out->numbers.of[OF_STRINGS][cell]
                       : type == FIELD_CONTEXT ? out->numbers.of[OF_CONTEXTS][cell]
                       : type == FIELD_TIME    ? cell - out->overview.start
                                               : cell;
        }
        writer_row(out->writer, out->numbers.of[OF_TABLES][number], table, cells);
    }
}

static void write_tracks(struct output *out, const struct spilled_thread *thread)
{
    for (size_t i = 0; i < thread->track_count; i++) {
        const struct spilled_track *spilled = &out->merge->tracks[thread->first_track + i];
        struct cursor in = read_spill(out, spilled->start, spilled->end);
        while (cursor_left(&in)) {
            const uint64_t time = cursor_varint(&in) - out->overview.start;
            writer_point(out->writer, &(struct point){ time, cursor_varint(&in) });
        }
        struct track track = spilled->track;
        track.name = out->numbers.of[OF_STRINGS][track.name];
        track.unit = out->numbers.of[OF_STRINGS][track.unit];
        writer_track(out->writer, &track);
    }
}

static struct value value_of(const struct keyed_value *keyed)
{
    return (struct value){ (uint32_t)keyed->key, (uint32_t)(keyed->key >> 32), keyed->value };
}

/* Into `values`, with the metric in the upper half of the key. Returns their count. */
static size_t load_values(struct output *out, const struct spilled_thread *thread)
{
    size_t count = 0;
    struct keyed_value *values = out->values =
        memory_grow(out->values, &out->value_capacity, 2 * thread->value_count, sizeof *values);
    for (struct cursor in = read_spill(out, thread->values_start, thread->end); cursor_left(&in);
         count++) {
        values[count].key = cursor_varint(&in);
        values[count].key |= (uint64_t)out->numbers.of[OF_METRICS][cursor_varint(&in)] << 32;
        values[count].value = cursor_varint(&in);
    }
    for (size_t i = 0; i < count; i++)
        values[i].key =
            values[i].key >> 32 << 32 | out->numbers.of[OF_CONTEXTS][(uint32_t)values[i].key];
    return count;
}

static void count_values(struct output *out)
{
    for (size_t i = 0; i < out->merge->share.threads; i++) {
        progress_show("counting values", i, out->merge->share.threads);
        for (size_t v = 0, count = load_values(out, &out->merge->threads[i]); v < count; v++) {
            const struct value value = value_of(&out->values[v]);
            transposer_count(out->transposer, &value);
        }
    }
}

/* Leaves them in `values`, by the database's keys, and returns their count. */
static size_t write_values(struct output *out, const struct spilled_thread *thread)
{
    const size_t count = load_values(out, thread);
    for (size_t i = 0; i < count; i++)
        out->values[i].key = value_of(&out->values[i]).metric * out->overview.contexts +
                             (uint32_t)out->values[i].key;
    radix_sort(out->values, out->values + count, count, 0);
    for (uint64_t i = 0, metric = 0; i < count; i++) {
        while (out->values[i].key >= (metric + 1) * out->overview.contexts)
            metric++;
        writer_thread_value(
            out->writer,
            &(struct value){ (uint32_t)(out->values[i].key - metric * out->overview.contexts),
                             (uint32_t)metric, out->values[i].value });
    }
    return count;
}

static void write_threads(struct output *out)
{
    struct merge *merge = out->merge;
    uint64_t ranks = 0;
    for (size_t i = 0; i < merge->share.threads; i++)
        ranks += merge->threads[i].thread.rank != NO_RANK &&
                 (!i || merge->threads[i].thread.rank != merge->threads[i - 1].thread.rank);
    team_sum(merge->team, &ranks, 1);
    out->overview.ranks = ranks ? ranks : 1;
    for (size_t i = 0; i < merge->share.threads && !writer_has_failed(out->writer); i++) {
        const struct spilled_thread *spilled = &merge->threads[i];
        struct thread thread = spilled->thread;
        progress_show("writing threads", i, merge->share.threads);
        write_trace(out, spilled);
        write_rows(out, spilled);
        write_tracks(out, spilled);
        const size_t count = write_values(out, spilled);
        thread.process_start -= out->overview.start;
        thread.rank = ranks ? thread.rank : 0; /* a run without any is its own rank 0 */
        transposer_add(out->transposer, writer_thread(out->writer, &thread), out->values, count);
    }
}

/* Before any is written, which at the limit would take many minutes. */
static bool check_row_counts(const struct output *out, struct error *err)
{
    const struct merge *merge = out->merge;
    uint64_t *rows = memory_new(MAX_TABLES, sizeof *rows), most = 0;
    for (size_t i = 0; i < merge->row_capacity; i++)
        if (merge->row_counts[i] && out->numbers.of[OF_TABLES][i] < MAX_TABLES)
            rows[out->numbers.of[OF_TABLES][i]] = merge->row_counts[i];
    team_sum(merge->team, rows, MAX_TABLES);
    for (size_t i = 0; i < MAX_TABLES; i++)
        most = rows[i] > most ? rows[i] : most;
    free(rows);
    char digits[2][TEXT_COUNT_SIZE];
    return most <= MAX_TABLE_ROWS ||
           error_set(err,
                     "the input has %s rows in one table, but a database holds at most %s\n"
                     "name only some of the run's logs, or measure totals instead of each call",
                     text_count(digits[0], most), text_count(digits[1], MAX_TABLE_ROWS));
}

static bool plan(struct output *out, struct error *err)
{
    uint64_t *totals = memory_new(out->overview.metric_count, sizeof *totals);
    count_values(out);
    const bool ok = transposer_plan(out->transposer, totals) && !out->merge->has_overflowed;
    if (!out->merge->team->member)
        describe_run(out, totals);
    free(totals);
    return team_agree(
        out->merge->team,
        ok || error_set(err, "a metric's total does not fit in 64 bits; build fewer runs at once"),
        err);
}

static bool write_all(struct output *out, bool durable, struct error *err)
{
    struct merge *merge = out->merge;
    struct team *team = merge->team;
    if (!team->member)
        write_code(out);
    key_table_free(&merge->contexts);
    order_destroy(&out->order);
    out->overview.notes = out->notes.texts;
    out->overview.note_count = out->notes.count;
    progress_stage(0.62, 0.88);
    write_threads(out);
    if (!team_agree(team, spill_check(&merge->spill, merge->folder, err), err))
        return false;
    spill_destroy(&merge->spill);
    progress_stage(0.88, 1);
    return team_agree(team, transposer_write(out->transposer, out->writer, err), err) &&
           writer_finish(out->writer, durable, err);
}

bool merge_write(struct merge *merge, bool durable, struct error *err)
{
    struct output out = { .merge = merge };
    spill_flush(&merge->spill);
    if (!team_agree(merge->team, spill_check(&merge->spill, merge->folder, err), err))
        return false;
    merge_unify(merge, &out.order, &out.numbers);
    order_threads(merge, out.numbers.of[OF_STRINGS]);
    out.overview = merge->overview;
    out.overview.metrics = NULL;
    team_sum_before(merge->team, merge->share.threads, &out.overview.threads);
    bool ok = database_check_counts(&out.overview, "the input", err) && check_row_counts(&out, err);
    if (ok) {
        progress_stage(0.6, 0.62);
        out.writer = writer_create(merge->folder, &out.overview, merge->share, merge->team);
        out.transposer = transposer_create(merge->folder, &out.overview, merge->team);
        ok = plan(&out, err) && write_all(&out, durable, err);
        transposer_destroy(out.transposer);
        writer_destroy(out.writer);
    }
    order_destroy(&out.order);
    numbers_free(&out.numbers);
    string_table_free(&out.notes);
    string_table_free(&out.metric_names);
    buffer_free(&out.block);
    free(out.overview.metrics);
    free(out.values);
    return ok;
}
