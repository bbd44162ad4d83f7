#include "db/store/database.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/store/database_private.h"
#include "db/store/manifest.h"

bool database_is_at(const char *folder)
{
    return file_exists_in(folder, MANIFEST_FILE) || file_exists_in(folder, COLUMNS_FILE);
}

/* Returns the name of a column that is missing or has the wrong length or coding, or NULL. */
static const char *find_columns(struct database *db)
{
    const struct overview *overview = &db->overview;
    const struct {
        const char *table, *name;
        struct column **column;
        unsigned coding;
    } all[] = {
#define X(table, field, coding) { #table, #table "." #field, &db->table##_##field, coding },
        SCHEMA(X)
#undef X
    };
    for (size_t i = 0; i < LENGTH(all); i++)
        if (!(*all[i].column = column_file_find(db->file, all[i].name)) ||
            ((*all[i].column)->coding > CODING_ALL) != (all[i].coding > CODING_ALL) ||
            (i && strcmp(all[i].table, all[i - 1].table) == 0 &&
             (*all[i].column)->rows != (*all[i - 1].column)->rows))
            return all[i].name;
    db->sums = arena_new(&db->arena, overview->metric_count * sizeof *db->sums);
    for (size_t metric = 0; metric < overview->metric_count; metric++) {
        char name[32];
        snprintf(name, sizeof name, SUMS_COLUMN, metric);
        db->sums[metric] = column_file_find(db->file, name);
        if (!db->sums[metric] || db->sums[metric]->rows != overview->contexts + 1)
            return "sums";
    }
    return NULL;
}

/* Likewise. A constant chunk claims many rows in few bytes, so distinct rows must not repeat. */
static const char *check_lengths(struct database *db)
{
    const struct overview *overview = &db->overview;
    const struct {
        const struct column *column;
        uint64_t rows;
    } known[] = {
        { db->contexts_size, overview->contexts },
        { db->threads_host, overview->threads },
        { db->thread_totals_amount, overview->threads * overview->metric_count },
        { db->by_context_key, db->by_thread_metric->rows },
        { db->trace_blocks, overview->trace_records },
        { db->coarse_time, (overview->trace_records + COARSE_STEP - 1) / COARSE_STEP },
    };
    for (size_t i = 0; i < LENGTH(known); i++)
        if (known[i].column->rows != known[i].rows)
            return known[i].column->name;
    const struct column *const distinct[][9] = {
        { db->strings_end },
        { db->modules_name, db->modules_path, db->modules_id },
        { db->scopes_kind, db->scopes_name, db->scopes_file, db->scopes_line, db->scopes_module,
          db->scopes_widths, db->scopes_function, db->scopes_address },
        { db->contexts_size, db->contexts_parent_distance },
    };
    for (size_t i = 0; i < LENGTH(distinct); i++) {
        uint64_t most = 1; /* so many can differ from the one before */
        for (const struct column *const *column = distinct[i]; *column; column++)
            most += (*column)->rows - (*column)->repeats - 1;
        if (!distinct[i][0]->rows || distinct[i][0]->rows > most)
            return distinct[i][0]->name;
    }
    return NULL;
}

static bool check_limit(const char *path, const char *what, uint64_t count, uint64_t most,
                        struct error *err)
{
    char digits[2][TEXT_COUNT_SIZE];
    return count <= most ||
           error_set(err, "%s: has %s %s, but a database holds at most %s", path,
                     text_count(digits[0], count), what, text_count(digits[1], most));
}

bool database_check_counts(const struct overview *overview, const char *path, struct error *err)
{
    const uint64_t metrics = overview->metric_count;
    return check_limit(path, "metrics", metrics, MAX_METRICS, err) &&
           check_limit(path, "threads", overview->threads, MAX_THREADS, err) &&
           check_limit(path, "contexts", overview->contexts, MAX_CONTEXTS, err) &&
           check_limit(path, "threads times metrics", overview->threads * metrics, MAX_TOTALS,
                       err) &&
           check_limit(path, "contexts times metrics", overview->contexts * metrics, MAX_SUMS, err);
}

static bool check_rows(struct database *db, const char *path, struct error *err)
{
    bool ok = check_limit(path, "strings", db->strings_end->rows, MAX_NUMBERED, err) &&
              check_limit(path, "modules", db->modules_name->rows, MAX_NUMBERED, err) &&
              check_limit(path, "scopes", db->scopes_kind->rows, MAX_NUMBERED, err) &&
              check_limit(path, "tracks", db->tracks_thread->rows, MAX_NUMBERED, err) &&
              check_limit(path, "sources", db->sources_file->rows, MAX_NUMBERED, err) &&
              check_limit(path, "tables", db->tables_name->rows, MAX_TABLES, err);
    for (size_t table = 0; ok && table < db->tables_name->rows; table++) {
        const struct column *cells = database_cells_column(db, table, 0);
        ok = !cells || check_limit(path, "rows in one table", cells->rows, MAX_TABLE_ROWS, err);
    }
    return ok;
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
        error_append(err, DAMAGE_ADVICE);
        return false;
    }
    const bool parsed = manifest_parse(&db->overview, &db->arena, manifest.bytes, manifest.size,
                                       manifest_path, err);
    const uint64_t checksum = parsed ? hash_bytes(manifest.bytes, manifest.size, 0) : 0;
    file_unmap(&manifest);
    if (!parsed || !database_check_counts(&db->overview, manifest_path, err) ||
        !(db->file = column_file_open(columns_path, err)))
        return false;
    struct column *expected = column_file_find(db->file, "manifest.checksum");
    if (expected && column_get(expected, 0) != checksum && !database_damage(db))
        return error_set(err, "%s: is damaged or was edited: it fails its checksum" DAMAGE_ADVICE,
                         manifest_path);
    const char *bad = find_columns(db);
    if (!bad && !check_rows(db, columns_path, err))
        return false;
    if (bad || (bad = check_lengths(db)))
        return error_set(
            err,
            "%s: is damaged: column %s is missing or has the wrong length or coding" DAMAGE_ADVICE,
            columns_path, bad);
    if (column_get(db->contexts_size, 0) != db->overview.contexts)
        column_reject(db->contexts_size, 0, "the root does not hold every context");
    if (database_damage(db))
        return error_set(err, "%s", database_damage(db)->text);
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
    twin->file = column_file_twin(db->file);
    find_columns(twin);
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

struct range database_text_range(struct column *ends, uint64_t row, const struct column *bytes)
{
    const struct range range = database_range(ends, row, bytes);
    if (range.end - range.start <= LONGEST_TEXT)
        return range;
    column_reject(ends, row, "a text is longer than 64 MiB");
    return (struct range){ 0, 0 };
}

static void get_text(struct column *ends, uint64_t row, struct column *bytes, struct buffer *text)
{
    const struct range range = database_text_range(ends, row, bytes);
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

static uint32_t stored_parent(struct database *db, uint32_t context)
{
    const uint32_t distance = database_below(db->contexts_parent_distance, context, context + 1ULL);
    if (context && !distance)
        column_reject(db->contexts_parent_distance, context, "a context is its own parent");
    return distance ? context - distance : 0;
}

static uint32_t stored_end(struct database *db, uint32_t context)
{
    if (!context)
        return (uint32_t)db->overview.contexts;
    const uint64_t size = column_get(db->contexts_size, context);
    if (size && size <= db->overview.contexts - context)
        return context + (uint32_t)size;
    column_reject(db->contexts_size, context, "a subtree does not fit the tree");
    return context + 1;
}

struct context database_context(struct database *db, uint32_t context)
{
    if (context < db->shape.count)
        return db->shape.contexts[context];
    return (struct context){ .parent = stored_parent(db, context),
                             .kind = database_context_kind(db, context),
                             .scope =
                                 database_below(db->contexts_scope, context, db->scopes_kind->rows),
                             .call_file = get_string(db, db->contexts_call_file, context),
                             .call_line = (uint32_t)column_get(db->contexts_call_line, context) };
}

static uint32_t reject_subtree(struct database *db, uint32_t context)
{
    column_reject(db->contexts_size, context, "a subtree disagrees with its neighbours");
    return context + 1;
}

/* The checks are those that make a walk from the root meet no context twice. */
uint32_t database_context_end(struct database *db, uint32_t context)
{
    if (context < db->shape.count)
        return context + db->shape.sizes[context];
    const uint32_t end = stored_end(db, context), parent = stored_parent(db, context);
    if (end > context + 1 && stored_parent(db, context + 1) != context)
        return reject_subtree(db, context);
    const uint32_t outer_end = stored_end(db, parent);
    return end == outer_end || (end < outer_end && stored_parent(db, end) == parent)
               ? end
               : reject_subtree(db, context);
}

/* The result is a tree, whatever the file says. */
static void load_context(struct database *db, uint32_t at)
{
    struct shape *tree = &db->shape;
    uint32_t parent = at ? at - 1 : 0, end = stored_end(db, at);
    while (parent && parent + tree->sizes[parent] <= at)
        parent = tree->contexts[parent].parent;
    tree->contexts[at] = database_context(db, at);
    if (tree->contexts[at].parent != parent || (at && end > parent + tree->sizes[parent]))
        end = reject_subtree(db, at);
    tree->contexts[at].parent = parent;
    tree->sizes[at] = end - at;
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
    for (; db->shape.count < all && most; most--, db->shape.count++)
        load_context(db, db->shape.count);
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
    return (struct value){ .context = shaped(db, (uint32_t)context),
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
