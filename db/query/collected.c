#include "db/query/collected.h"

#include <string.h>

#include "common/cli.h"
#include "common/pattern.h"
#include "common/progress.h"
#include "db/query/code.h"
#include "db/query/profile_private.h"
#include "db/query/rows.h"
#include "db/query/subject.h"
#include "db/query/waiting.h"

bool collected_has_fields(const struct table *table, const char *types, size_t count)
{
    static const char letters[FIELD_TYPES] = { [FIELD_AMOUNT] = 'a',
                                               [FIELD_TEXT] = 't',
                                               [FIELD_CONTEXT] = 'c',
                                               [FIELD_TIME] = 'w',
                                               [FIELD_INDEX] = 'i' };
    for (size_t i = 0; i < count; i++)
        if (i >= table->field_count || letters[table->fields[i].type] != types[i])
            return false;
    return true;
}

struct table_cells collected_open(struct database *db, const char *name, const char *types,
                                  size_t count, const char **fault)
{
    struct table_cells found = { 0 };
    for (uint32_t i = 0; i < database_table_count(db); i++) {
        const struct table table = database_table(db, i);
        if (strcmp(database_string(db, table.name), name) != 0)
            continue;
        const struct table_cells cells = database_cells(db, i);
        if (found.row_count)
            *fault = "its runs were measured with different collectors; build them one by one";
        else if (!collected_has_fields(&cells.table, types, count) || cells.row_count >= UINT32_MAX)
            *fault = "its tables are not as the collectors write them, or have over 4 billion rows";
        else
            found = cells;
    }
    return found;
}

bool collected_has_rows(struct profile *profile, const char *name)
{
    const char *fault = NULL;
    return collected_open(profile_original(profile)->db, name, "", 0, &fault).row_count;
}

void collected_start(struct collected_rows *rows, const char *name, const char *types)
{
    rows->table = collected_open(profile_original(rows->profile)->db, name, types, strlen(types),
                                 &rows->fault);
    rows->next = 0;
}

bool collected_next(struct collected_rows *rows)
{
    struct database *db = profile_original(rows->profile)->db;
    const struct table_cells *table = &rows->table;
    while (rows->next < table->row_count &&
           progress_step("reading", rows->next, table->row_count)) {
        rows->thread = database_cell_thread(db, table, rows->next++);
        if (!profile_has_thread(rows->profile, rows->thread))
            continue;
        for (size_t i = 0; i < table->table.field_count; i++)
            rows->cells[i] = database_cell(db, table, rows->next - 1, i);
        return true;
    }
    return false;
}

void collected_warn_of_filters(struct view *view)
{
    if (profile_is_filtered(view->profile))
        view->warning = "filters do not apply to this view";
}

bool collected_check(struct view *view, bool has_data, const char *what, const char *collector,
                     bool serves_ranges)
{
    if (!has_data)
        return error_set(
            &view->failure,
            "the run has no record of %s\nthat needs %s -e %s; if it had that, there were none",
            what, cli_measure, collector);
    collected_warn_of_filters(view);
    return serves_ranges || !profile_has_time(view->profile) ||
           error_set(&view->failure,
                     "the run has only totals of %s, so there are none for a time range", what);
}

void collected_report(struct view *view, const struct collected_rows *rows)
{
    if (rows->fault)
        error_format(&view->failure, "the data cannot be used: %s", rows->fault);
}

bool collected_is_systems(struct database *db, const struct scope *function)
{
    static const char modules[] = "libc.so*|libc-2.*|libm.so*|libm-2.*|libmvec*|ld-*|libpthread*|"
                                  "libstdc++*|libc++*|libgfortran*|libgcc_s*",
                      files[] =
                          "*/include/c++/*|/usr/include/*bits/*|/usr/include/*.h|*/bits/gthr*.h";
    return !function->module || glob_matches_any(modules, module_name(db, function->module)) ||
           glob_matches_any(files, database_string(db, function->file));
}

/* Or else the context itself. */
static uint32_t outermost_mpi_call(struct database *db, uint32_t context)
{
    for (uint32_t at = context; at; at = database_context(db, at).parent) {
        const struct context frame = database_context(db, at);
        const struct scope scope = database_scope(db, frame.scope);
        if (kind_is_frame(frame.kind) &&
            waiting_is_mpi(database_string(db, scope.name), module_name(db, scope.module)))
            context = at;
    }
    return context;
}

/* A named region has no module, but has the lines of the function that it is in. */
struct origin collected_origin(struct database *db, uint32_t context)
{
    context = collected_function(db, context);
    struct origin origin = { .call = database_scope(db, database_context(db, context).scope).name },
                  nearest = origin;
    struct context callee = database_context(db, context = outermost_mpi_call(db, context));
    while ((context = database_context(db, context).parent)) {
        const struct context frame = database_context(db, context);
        const struct scope function = database_scope(db, frame.scope);
        if (!kind_is_frame(frame.kind))
            continue;
        origin = (struct origin){ frame.scope, callee.call_file, callee.call_line, origin.call };
        if (!collected_is_systems(db, &function))
            return origin;
        nearest = nearest.function ? nearest : origin;
        if (function.module)
            callee = frame;
    }
    return nearest;
}

struct cell *collected_origin_cells(struct database *db, struct cell *cells,
                                    const struct origin *origin)
{
    *cells++ = text_cell(scope_name(db, origin->function));
    *cells++ = text_cell(database_string(db, origin->file));
    *cells++ = line_cell(origin->line);
    return cells;
}

static bool is_of_process(struct database *db, uint64_t thread, const struct thread *own)
{
    const struct thread other = database_thread(db, (uint32_t)thread);
    return other.rank == own->rank && other.host == own->host && other.pid == own->pid &&
           other.process_start == own->process_start;
}

struct range collected_process(struct database *db, uint32_t thread)
{
    const struct thread own = database_thread(db, thread);
    struct range all = { thread, thread + 1 };
    while (all.start && is_of_process(db, all.start - 1, &own))
        all.start--;
    while (all.end < database_overview(db)->threads && is_of_process(db, all.end, &own))
        all.end++;
    return all;
}

bool collected_is_selected(const struct profile *profile, struct range threads)
{
    while (threads.start < threads.end && !profile_has_thread(profile, (uint32_t)threads.start))
        threads.start++;
    return threads.start < threads.end;
}

uint32_t collected_function(struct database *db, uint32_t context)
{
    while (context && database_context_kind(db, context) != KIND_FUNCTION)
        context = database_context(db, context).parent;
    return context;
}

struct subject collected_subject(struct profile *profile, uint32_t context)
{
    context = collected_function(profile_original(profile)->db, context);
    struct subject subject =
        subject_of_context(profile, profile_is_filtered(profile)
                                        ? database_tree(profile_database(profile))->places[context]
                                        : context);
    subject.is_only_there = true;
    return subject;
}

void collected_find_path(struct view *view, const struct row *row, struct subject *subject)
{
    if (row->parent)
        *subject = collected_subject(view->profile, row->subject);
}

static uint64_t part_before(uint64_t begin, uint64_t end, uint64_t time, uint64_t limit)
{
    return limit <= begin ? 0
           : limit >= end ? time
                          : (uint64_t)((__uint128_t)time * (limit - begin) / (end - begin));
}

uint64_t collected_time_within(const struct profile *profile, uint64_t begin, uint64_t end,
                               uint64_t time)
{
    return profile->has_time ? part_before(begin, end, time, profile->to) -
                                   part_before(begin, end, time, profile->from)
                             : time;
}

bool collected_ends_within(const struct profile *profile, uint64_t end)
{
    return !profile->has_time || (end > profile->from && end <= profile->to);
}

bool collected_is_unmeasured(struct database *db, uint32_t thread)
{
    return strcmp(database_string(db, database_thread(db, thread).program), UNMEASURED_PROGRAM) ==
           0;
}
