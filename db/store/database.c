#include "db/store/database.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "db/store/database_private.h"
#include "db/store/manifest.h"

enum { LONGEST_TEXT = 64 * 1024 * 1024, MAX_ROWS = 1 << 30 };

bool database_is_at(const char *folder)
{
    return file_exists_in(folder, MANIFEST_FILE) || file_exists_in(folder, COLUMNS_FILE);
}

/* Returns the name of a column that is missing or has the wrong length, or NULL. */
static const char *find_columns(struct database *db)
{
    const struct overview *overview = &db->overview;
#define X(table, field, coding)                                                                    \
    if (!(db->table##_##field = column_file_find(db->file, #table "." #field)))                    \
        return #table "." #field;
    SCHEMA(X)
#undef X
    db->sums = arena_new(&db->arena, overview->metric_count * sizeof *db->sums);
    for (size_t metric = 0; metric < overview->metric_count; metric++) {
        char name[32];
        snprintf(name, sizeof name, SUMS_COLUMN, metric);
        db->sums[metric] = column_file_find(db->file, name);
        if (!db->sums[metric] || db->sums[metric]->rows != overview->contexts + 1)
            return "sums";
    }
    const struct column *const numbered[] = { db->strings_end, db->modules_name, db->scopes_kind,
                                              db->contexts_size, db->threads_host };
    for (size_t i = 0; i < LENGTH(numbered); i++)
        if (!numbered[i]->rows || numbered[i]->rows > MAX_ROWS)
            return numbered[i]->name;
    return db->contexts_size->rows != overview->contexts       ? db->contexts_size->name
           : db->threads_host->rows != overview->threads       ? db->threads_host->name
           : db->trace_blocks->rows != overview->trace_records ? db->trace_blocks->name
                                                               : NULL;
}

static void prepare(struct database *db)
{
    struct column *const streamed[] = { db->by_thread_metric,  db->by_thread_context,
                                        db->by_thread_amount,  db->by_context_thread,
                                        db->by_context_amount, db->symbols_context_plus_one,
                                        db->coarse_time,       db->coarse_symbol };
    for (size_t i = 0; i < LENGTH(streamed); i++)
        streamed[i]->is_streamed = true;
    db->trace = memory_new(1, sizeof *db->trace);
    db->strings = memory_new(db->strings_end->rows, sizeof *db->strings);
}

static bool open_files(struct database *db, const char *manifest_path, const char *columns_path,
                       struct error *err)
{
    struct mapped_file manifest;
    if (!file_map(&manifest, manifest_path, err)) {
        error_append(err, "; copy or build the database again");
        return false;
    }
    const uint64_t checksum = hash_bytes(manifest.bytes, manifest.size, 0);
    const bool parsed = manifest_parse(&db->overview, &db->arena, manifest.bytes, manifest.size,
                                       manifest_path, err);
    file_unmap(&manifest);
    if (!parsed || !(db->file = column_file_open(columns_path, err)))
        return false;
    struct column *expected = column_file_find(db->file, "manifest.checksum");
    if (expected && column_get(expected, 0) != checksum)
        return error_set(err,
                         "%s: is damaged or was edited: it fails its checksum; copy or build "
                         "the database again",
                         manifest_path);
    const char *bad = find_columns(db);
    if (bad)
        return error_set(err,
                         "%s: is damaged: column %s is missing or has the wrong length; copy "
                         "or build the database again",
                         columns_path, bad);
    prepare(db);
    return true;
}

struct database *database_open(const char *folder, struct error *err)
{
    struct database *db = memory_new(1, sizeof *db);
    char *manifest = path_join(folder, MANIFEST_FILE), *columns = path_join(folder, COLUMNS_FILE);
    const bool ok = open_files(db, manifest, columns, err);
    free(manifest);
    free(columns);
    if (ok)
        return db;
    database_close(db);
    return NULL;
}

struct database *database_twin(struct database *db)
{
    struct database *twin = memory_new(1, sizeof *twin);
    twin->overview = (db->original ? db->original : db)->overview;
    if (!(twin->file = column_file_twin(db->file)) || find_columns(twin)) {
        database_close(twin);
        return NULL;
    }
    prepare(twin);
    return twin;
}

static void close_original(struct database *db)
{
    column_file_close(db->file);
    arena_free(&db->arena);
    trace_reader_free(db->trace);
    free(db->shape.contexts);
    free(db->shape.sizes);
    free(db->strings);
    free(db);
}

void database_close(struct database *db)
{
    if (db && db->original)
        reshape_free(db);
    else if (db)
        close_original(db);
}

const struct error *database_damage(const struct database *db)
{
    return column_file_damage(db->file);
}

const struct overview *database_overview(const struct database *db)
{
    return &db->overview;
}

void database_name_origin(struct database *db, const char *origin)
{
    db->overview.origin = arena_string(&db->arena, origin, strlen(origin));
}

size_t database_bytes(const struct database *db)
{
    return column_file_size(db->file);
}

uint32_t database_below(struct column *column, uint64_t row, uint64_t limit)
{
    const uint64_t value = column_get(column, row);
    if (value < limit)
        return (uint32_t)value;
    column_reject(column, row, "a value is out of range");
    return 0;
}

static uint32_t shaped(const struct database *db, uint32_t context)
{
    return db->original ? db->shape.places[context] : context;
}

uint32_t database_stored_context(struct database *db, struct column *column, uint64_t row)
{
    return shaped(db, database_below(column, row, db->contexts_size->rows));
}

static uint32_t get_string(struct database *db, struct column *column, uint64_t row)
{
    return database_below(column, row, db->strings_end->rows);
}

struct range database_range(struct column *ends, uint64_t row, const struct column *target)
{
    const struct range range = { row ? column_get(ends, row - 1) : 0, column_get(ends, row) };
    if (range.start <= range.end && range.end <= target->rows)
        return range;
    column_reject(ends, row, "a range is out of order");
    return (struct range){ 0, 0 };
}

static void get_text(struct column *ends, uint64_t row, struct column *bytes, struct buffer *text)
{
    const struct range range = database_range(ends, row, bytes);
    if (range.end - range.start > LONGEST_TEXT) {
        column_reject(ends, row, "a text is longer than 64 MiB");
        return;
    }
    uint8_t *out = buffer_room(text, range.end - range.start);
    for (uint64_t i = range.start; i < range.end; i++)
        *out++ = (uint8_t)column_get(bytes, i);
    text->size += range.end - range.start;
}

const char *database_string(struct database *db, uint32_t string)
{
    if (!db->strings[string]) {
        struct buffer text = { 0 };
        get_text(db->strings_end, string, db->string_bytes_byte, &text);
        db->strings[string] =
            arena_string(&(db->original ? db->original : db)->arena, buffer_text(&text), text.size);
        buffer_free(&text);
    }
    return db->strings[string];
}

uint32_t database_scope_count(const struct database *db)
{
    return (uint32_t)db->scopes_kind->rows;
}

bool database_has_sources(const struct database *db)
{
    return db->sources_file->rows > 0;
}

bool database_source(struct database *db, uint32_t file, struct buffer *text, bool *is_newer)
{
    const uint64_t count = db->sources_file->rows;
    const uint64_t row = column_search(db->sources_file, 0, count, file);
    if (row == count || column_get(db->sources_file, row) != file)
        return false;
    *is_newer = column_get(db->sources_is_newer, row);
    get_text(db->sources_end, row, db->source_bytes_byte, text);
    return true;
}

struct module database_module(struct database *db, uint32_t module)
{
    return (struct module){ .name = get_string(db, db->modules_name, module),
                            .path = get_string(db, db->modules_path, module),
                            .id = get_string(db, db->modules_id, module) };
}

struct scope database_scope(struct database *db, uint32_t scope)
{
    return (struct scope){ .kind = database_below(db->scopes_kind, scope, KIND_INSTRUCTION + 1),
                           .name = get_string(db, db->scopes_name, scope),
                           .file = get_string(db, db->scopes_file, scope),
                           .line = (uint32_t)column_get(db->scopes_line, scope),
                           .module =
                               database_below(db->scopes_module, scope, db->modules_name->rows),
                           .function =
                               database_below(db->scopes_function, scope, db->scopes_kind->rows),
                           .address = column_get(db->scopes_address, scope),
                           .widths = (uint16_t)column_get(db->scopes_widths, scope) };
}

uint32_t database_context_kind(struct database *db, uint32_t context)
{
    if (context < db->shape.count)
        return db->shape.contexts[context].kind;
    const uint64_t kind = column_get(db->contexts_kind, context);
    if (context ? kind >= KIND_FUNCTION && kind <= KIND_INSTRUCTION : kind == KIND_ROOT)
        return (uint32_t)kind;
    column_reject(db->contexts_kind, context, "no context is of that kind");
    return context ? KIND_INSTRUCTION : KIND_ROOT;
}

struct context database_context(struct database *db, uint32_t context)
{
    if (context < db->shape.count)
        return db->shape.contexts[context];
    const uint32_t distance = database_below(db->contexts_parent_distance, context, context + 1ULL);
    if (context && !distance)
        column_reject(db->contexts_parent_distance, context, "a context is its own parent");
    return (struct context){ .parent = distance ? context - distance : 0,
                             .kind = database_context_kind(db, context),
                             .scope =
                                 database_below(db->contexts_scope, context, db->scopes_kind->rows),
                             .call_file = get_string(db, db->contexts_call_file, context),
                             .call_line = (uint32_t)column_get(db->contexts_call_line, context) };
}

uint32_t database_context_end(struct database *db, uint32_t context)
{
    if (context < db->shape.count)
        return context + db->shape.sizes[context];
    const uint64_t size = column_get(db->contexts_size, context);
    if (size && size <= db->overview.contexts - context)
        return context + (uint32_t)size;
    column_reject(db->contexts_size, context, "a subtree does not fit the tree");
    return context + 1;
}

bool database_load_tree(struct database *db, uint32_t most)
{
    const uint32_t all = (uint32_t)db->overview.contexts;
    struct column *const columns[] = { db->contexts_size,      db->contexts_parent_distance,
                                       db->contexts_kind,      db->contexts_scope,
                                       db->contexts_call_file, db->contexts_call_line };
    if (!db->shape.contexts) {
        db->shape.contexts = memory_new(all, sizeof *db->shape.contexts);
        db->shape.sizes = memory_new(all, sizeof *db->shape.sizes);
    }
    for (size_t i = 0; db->shape.count < all && i < LENGTH(columns); i++)
        columns[i]->is_streamed = true;
    for (uint32_t at = db->shape.count; at < all && most; most--, db->shape.count = ++at) {
        db->shape.contexts[at] = database_context(db, at);
        db->shape.sizes[at] = database_context_end(db, at) - at;
    }
    for (size_t i = 0; i < LENGTH(columns); i++)
        columns[i]->is_streamed = false;
    return db->shape.count == all;
}

const struct shape *database_tree(const struct database *db)
{
    return &db->shape;
}

void database_forget(struct database *db)
{
    column_file_forget(db->file);
}

void database_read_sums(struct database *db, uint32_t metric, uint32_t first, size_t count,
                        uint64_t *sums)
{
    if (db->original)
        memcpy(sums, db->shaped_sums + metric * (db->overview.contexts + 1) + first,
               count * sizeof *sums);
    else
        column_read(db->sums[metric], first, count, sums);
}

uint64_t database_sum_before(struct database *db, uint32_t metric, uint32_t context)
{
    if (db->original)
        return db->shaped_sums[metric * (db->overview.contexts + 1) + context];
    return column_get(db->sums[metric], context);
}

struct thread database_thread(struct database *db, uint32_t thread)
{
    return (struct thread){
        .host = get_string(db, db->threads_host, thread),
        .program = get_string(db, db->threads_program, thread),
        .rank = (int32_t)(database_below(db->threads_rank_plus_one, thread, INT32_MAX + 2ULL) - 1),
        .pid = (uint32_t)column_get(db->threads_pid, thread),
        .number = (uint32_t)column_get(db->threads_number, thread),
        .process_start = column_get(db->threads_process_start, thread),
        .label = get_string(db, db->threads_label, thread),
        .lane = (uint32_t)column_get(db->threads_lane, thread),
        .is_gpu_stream = column_get(db->threads_is_gpu_stream, thread),
    };
}

uint64_t database_thread_total(struct database *db, uint32_t thread, uint32_t metric)
{
    return column_get(db->thread_totals_amount, thread * db->overview.metric_count + metric);
}

struct range database_thread_values(struct database *db, uint32_t thread)
{
    return database_range(db->threads_values_end, thread, db->by_thread_amount);
}

struct value database_thread_value(struct database *db, uint64_t row)
{
    return (struct value){ .context = database_stored_context(db, db->by_thread_context, row),
                           .metric =
                               database_below(db->by_thread_metric, row, db->overview.metric_count),
                           .amount = column_get(db->by_thread_amount, row) };
}

void database_add_by_thread(struct database *db, uint32_t metric, struct range contexts,
                            uint64_t *totals)
{
    struct column *keys = db->by_context_key;
    const uint64_t base = metric * db->overview.contexts;
    const uint64_t start = column_search(keys, 0, keys->rows, base + contexts.start);
    const uint64_t end = column_search(keys, start, keys->rows, base + contexts.end);
    for (uint64_t row = start; row < end; row++)
        totals[database_below(db->by_context_thread, row, db->overview.threads)] +=
            column_get(db->by_context_amount, row);
}

static uint64_t stored_contexts(const struct database *db)
{
    return (db->original ? db->original : db)->overview.contexts;
}

struct range database_metric_values(struct database *db, uint32_t metric)
{
    struct column *keys = db->by_context_key;
    const uint64_t start = column_search(keys, 0, keys->rows, metric * stored_contexts(db));
    return (struct range){ start, column_search(keys, start, keys->rows,
                                                (metric + 1) * stored_contexts(db)) };
}

struct value database_keyed_value(struct database *db, uint32_t metric, uint64_t row,
                                  uint32_t *thread)
{
    uint64_t context = column_get(db->by_context_key, row) - metric * stored_contexts(db);
    if (context >= stored_contexts(db)) {
        column_reject(db->by_context_key, row, "the keys are out of order");
        context = 0;
    }
    *thread = database_below(db->by_context_thread, row, db->overview.threads);
    return (struct value){ .context = db->original ? db->shape.places[context] : (uint32_t)context,
                           .metric = metric,
                           .amount = column_get(db->by_context_amount, row) };
}

struct range database_tracks(struct database *db, uint32_t thread)
{
    struct column *threads = db->tracks_thread;
    const uint64_t start = column_search(threads, 0, threads->rows, thread);
    return (struct range){ start, column_search(threads, start, threads->rows, thread + 1ULL) };
}

struct track database_track(struct database *db, uint64_t track)
{
    return (struct track){ .name = get_string(db, db->tracks_name, track),
                           .unit = get_string(db, db->tracks_unit, track),
                           .decimals = database_below(db->tracks_decimals, track, MAX_DECIMALS + 1),
                           .is_cumulative = column_get(db->tracks_is_cumulative, track) };
}

struct range database_points(struct database *db, uint64_t track)
{
    return database_range(db->tracks_points_end, track, db->points_time);
}

uint64_t database_point_search(struct database *db, struct range within, uint64_t time)
{
    return column_search(db->points_time, within.start, within.end, time);
}

struct point database_point(struct database *db, uint64_t row)
{
    return (struct point){ column_get(db->points_time, row), column_get(db->points_value, row) };
}
