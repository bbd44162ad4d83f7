#include "db/library/database.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/store/database.h"

_Static_assert((int)TVIEW_DB_FUNCTION == KIND_FUNCTION &&
                   (int)TVIEW_DB_INSTRUCTION == KIND_INSTRUCTION &&
                   (int)TVIEW_DB_CELL_INDEX == FIELD_INDEX && TVIEW_DB_IDLE == TRACE_IDLE,
               "these are passed on as they are");

struct tview_database {
    struct database *store;
    const struct overview *overview;
    uint32_t table_plus_one; /* that is open */
    struct table_cells cells;
};

struct tview_database *tview_db_open(const char *folder, unsigned version, char *error,
                                     size_t error_size)
{
    struct error err;
    struct database *store = NULL;
    if (version != TVIEW_DATABASE_VERSION)
        error_format(&err, "the program is for version %u of the library, and this is version %d",
                     version, TVIEW_DATABASE_VERSION);
    else if (!database_is_at(folder))
        error_format(&err, "%s: is not a database; db build makes one", folder);
    else
        store = database_open(folder, &err);
    if (!store) {
        snprintf(error, error_size, "%s", err.text);
        return NULL;
    }
    struct tview_database *db = memory_new(1, sizeof *db);
    *db = (struct tview_database){ store, .overview = database_overview(store) };
    return db;
}

void tview_db_close(struct tview_database *db)
{
    if (db)
        database_close(db->store);
    free(db);
}

const char *tview_db_damage(const struct tview_database *db)
{
    return database_damage(db->store) ? database_damage(db->store)->text : NULL;
}

static bool is_sound(const struct tview_database *db)
{
    return !database_damage(db->store);
}

static const char *text(struct tview_database *db, uint64_t string)
{
    return database_string(db->store, (uint32_t)string);
}

void tview_db_get_run(struct tview_database *db, struct tview_db_run *info)
{
    const struct overview *all = db->overview;
    *info = (struct tview_db_run){ all->command,
                                   all->duration,
                                   (uint32_t)all->ranks,
                                   (uint32_t)all->threads,
                                   (uint32_t)all->contexts,
                                   (uint32_t)all->metric_count,
                                   database_table_count(db->store),
                                   (uint32_t)all->note_count,
                                   all->trace_kind == TRACE_OF_STATES,
                                   overview_has_date(all) ? all->start : 0,
                                   all->samples,
                                   all->partial_stacks,
                                   all->lost_samples,
                                   all->has_gaps };
}

const char *tview_db_get_note(struct tview_database *db, uint32_t note)
{
    return note < db->overview->note_count ? db->overview->notes[note] : NULL;
}

bool tview_db_get_metric(struct tview_database *db, uint32_t metric, struct tview_db_metric *info)
{
    if (metric >= db->overview->metric_count)
        return false;
    const struct metric *own = &db->overview->metrics[metric];
    *info = (struct tview_db_metric){ own->name,     own->unit,  own->description,
                                      own->decimals, own->total, own->is_untraced };
    return is_sound(db);
}

bool tview_db_get_context(struct tview_database *db, uint32_t context,
                          struct tview_db_context *info)
{
    if (context >= db->overview->contexts)
        return false;
    const struct context own = database_context(db->store, context);
    const struct scope scope = database_scope(db->store, own.scope);
    const struct module module = database_module(db->store, scope.module);
    *info = (struct tview_db_context){
        .parent = own.parent,
        .end = database_context_end(db->store, context),
        .kind = (enum tview_db_kind)own.kind,
        .name = text(db, scope.name),
        .file = text(db, scope.file),
        .module = text(db, module.name),
        .call_file = text(db, own.call_file),
        .line = scope.line,
        .call_line = kind_is_frame(own.kind) ? own.call_line : 0,
        .address = own.kind == KIND_INSTRUCTION ? scope.address : 0,
        .module_path = text(db, module.path),
        .module_id = text(db, module.id),
        .scope = own.scope,
    };
    return is_sound(db);
}

bool tview_db_get_inclusive(struct tview_database *db, uint32_t context, uint32_t metric,
                            uint64_t *amount)
{
    if (context >= db->overview->contexts || metric >= db->overview->metric_count)
        return false;
    *amount = database_sum_before(db->store, metric, database_context_end(db->store, context)) -
              database_sum_before(db->store, metric, context);
    return is_sound(db);
}

bool tview_db_get_by_thread(struct tview_database *db, uint32_t context, uint32_t metric,
                            uint64_t *amounts)
{
    if (context >= db->overview->contexts || metric >= db->overview->metric_count)
        return false;
    memset(amounts, 0, db->overview->threads * sizeof *amounts);
    database_add_by_thread(db->store, metric,
                           (struct range){ context, database_context_end(db->store, context) },
                           amounts);
    return is_sound(db);
}

typedef struct range range_finder(struct database *store, uint32_t thread);

static uint64_t count_of(struct tview_database *db, range_finder *find, uint32_t thread)
{
    const struct range range = find(db->store, thread);
    return range.end - range.start;
}

/* Turns a number within a thread into one of the store's. */
static bool locate(struct tview_database *db, range_finder *find, uint32_t thread, uint64_t *number)
{
    if (thread >= db->overview->threads || *number >= count_of(db, find, thread))
        return false;
    *number += find(db->store, thread).start;
    return is_sound(db);
}

bool tview_db_get_thread(struct tview_database *db, uint32_t thread, struct tview_db_thread *info)
{
    if (thread >= db->overview->threads)
        return false;
    const struct thread own = database_thread(db->store, thread);
    *info = (struct tview_db_thread){ text(db, own.host),
                                      text(db, own.program),
                                      text(db, own.label),
                                      own.rank,
                                      own.pid,
                                      own.number,
                                      own.is_gpu_stream,
                                      count_of(db, database_thread_values, thread),
                                      count_of(db, database_trace, thread),
                                      (uint32_t)count_of(db, database_tracks, thread) };
    return is_sound(db);
}

bool tview_db_get_value(struct tview_database *db, uint32_t thread, uint64_t number,
                        struct tview_db_value *value)
{
    if (!locate(db, database_thread_values, thread, &number))
        return false;
    const struct value own = database_thread_value(db->store, number);
    *value = (struct tview_db_value){ own.context, own.metric, own.amount };
    return is_sound(db);
}

bool tview_db_get_record(struct tview_database *db, uint32_t thread, uint64_t number,
                         struct tview_db_record *record)
{
    if (!locate(db, database_trace, thread, &number))
        return false;
    const struct trace_record own = database_trace_record(db->store, number);
    const bool has_cost = own.context != TRACE_IDLE && db->overview->trace_kind == TRACE_OF_COSTS;
    *record = (struct tview_db_record){ own.time, own.context, has_cost ? own.metric : 0,
                                        has_cost ? own.weight : 0 };
    return is_sound(db);
}

bool tview_db_get_track(struct tview_database *db, uint32_t thread, uint32_t track,
                        struct tview_db_track *info)
{
    uint64_t number = track;
    if (!locate(db, database_tracks, thread, &number))
        return false;
    const struct track own = database_track(db->store, number);
    const struct range points = database_points(db->store, number);
    *info = (struct tview_db_track){ text(db, own.name), text(db, own.unit), own.decimals,
                                     own.is_cumulative, points.end - points.start };
    return is_sound(db);
}

bool tview_db_get_point(struct tview_database *db, uint32_t thread, uint32_t track, uint64_t number,
                        struct tview_db_point *point)
{
    uint64_t own = track;
    const struct range points = locate(db, database_tracks, thread, &own)
                                    ? database_points(db->store, own)
                                    : (struct range){ 0, 0 };
    if (number >= points.end - points.start)
        return false;
    const struct point stored = database_point(db->store, points.start + number);
    *point = (struct tview_db_point){ stored.time, stored.value };
    return is_sound(db);
}

static bool open_table(struct tview_database *db, uint32_t table)
{
    if (table >= database_table_count(db->store))
        return false;
    if (db->table_plus_one != table + 1)
        db->cells = database_cells(db->store, table);
    db->table_plus_one = table + 1;
    return is_sound(db);
}

bool tview_db_get_table(struct tview_database *db, uint32_t table, struct tview_db_table *info)
{
    if (!open_table(db, table))
        return false;
    const struct table *own = &db->cells.table;
    *info = (struct tview_db_table){ text(db, own->name), text(db, own->description),
                                     own->field_count, db->cells.row_count };
    return is_sound(db);
}

bool tview_db_get_column(struct tview_database *db, uint32_t table, uint32_t column,
                         struct tview_db_column *info)
{
    if (!open_table(db, table) || column >= db->cells.table.field_count)
        return false;
    const struct field *own = &db->cells.table.fields[column];
    *info = (struct tview_db_column){ text(db, own->name), text(db, own->unit),
                                      (enum tview_db_cell_type)own->type, own->decimals };
    return is_sound(db);
}

bool tview_db_get_cell(struct tview_database *db, uint32_t table, uint64_t row, uint32_t column,
                       struct tview_db_cell *cell)
{
    if (!open_table(db, table) || column >= db->cells.table.field_count ||
        row >= db->cells.row_count)
        return false;
    const uint64_t number = database_cell(db->store, &db->cells, row, column);
    const bool is_text = db->cells.table.fields[column].type == FIELD_TEXT;
    *cell = (struct tview_db_cell){ database_cell_thread(db->store, &db->cells, row),
                                    is_text ? 0 : number, is_text ? text(db, number) : "" };
    return is_sound(db);
}
