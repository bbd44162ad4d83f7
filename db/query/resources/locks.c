/* The views of locks: who waited for each, who held it meanwhile, and the calls that did not wait.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/lock_format.h"
#include "common/memory.h"
#include "db/query/code.h"
#include "db/query/format.h"
#include "db/query/pile.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"

/* A static one is the same in all processes. */
struct lock {
    uint32_t number, kind;
    const char *name;
    bool has_holders;
    uint64_t waits, time;
    const struct lock_path *paths;
    size_t path_count;
};

struct summary {
    struct lock *locks;
    struct lock_path *paths;
    size_t lock_count, path_count;
};

bool locks_have_data(struct profile *profile)
{
    return collected_has_rows(profile, LOCK_WAITS_TABLE) ||
           collected_has_rows(profile, LOCK_CALLS_TABLE);
}

static const char *name_lock(struct view *view, struct database *db,
                             const struct collected_rows *row)
{
    const struct thread thread = database_thread(db, row->thread);
    const struct range process = collected_process(db, row->thread);
    const char *address = database_string(db, (uint32_t)row->cells[LOCK_ADDRESS]);
    if (row->cells[LOCK_VARIABLE])
        return database_string(
            db,
            database_scope(db, database_context(
                                   db, collected_function(db, (uint32_t)row->cells[LOCK_VARIABLE]))
                                   .scope)
                .name);
    if (!*address || process.end - process.start == database_overview(db)->threads)
        return *address ? address : "<threads>";
    char *text = database_overview(db)->ranks > 1 && thread.rank != NO_RANK
                     ? memory_printf("%s in rank %" PRId32, address, thread.rank)
                     : memory_printf("%s in pid %" PRIu32, address, thread.pid);
    const char *kept = view_keep(view, text);
    free(text);
    return kept;
}

static void add_path(struct pile *paths, struct lock_path part)
{
    if (!part.count)
        return;
    struct lock_path *path =
        pile_get(paths, (uint32_t[]){ part.lock, part.context, part.is_holder, 0 });
    part.count += path->count;
    part.time += path->time;
    *path = part;
}

static void add_rows(struct view *view, struct collected_rows *rows, struct pile *locks,
                     struct pile *paths)
{
    struct database *db = profile_database(profile_original(view->profile));
    for (struct range process = { 0, 0 }; collected_next(rows);) {
        const uint64_t *cells = rows->cells, time = cells[LOCK_WAIT] + cells[LOCK_OTHER_WAIT];
        const uint32_t known = (uint32_t)pile_count(locks), site = (uint32_t)cells[LOCK_SITE];
        if (rows->thread >= process.end)
            process = collected_process(db, rows->thread);
        struct lock *lock =
            pile_get(locks, (uint32_t[]){ (uint32_t)cells[LOCK_VARIABLE],
                                          (uint32_t)cells[LOCK_ADDRESS], (uint32_t)cells[LOCK_KIND],
                                          cells[LOCK_ADDRESS] ? (uint32_t)process.start : 0 });
        if (!lock->name)
            *lock = (struct lock){ known, (uint32_t)cells[LOCK_KIND],
                                   .name = name_lock(view, db, rows) };
        lock->has_holders |= cells[LOCK_WAIT];
        lock->waits += cells[LOCK_WAITS];
        lock->time += time;
        add_path(paths, (struct lock_path){ lock->number, site, false, cells[LOCK_WAITS], time });
        add_path(paths, (struct lock_path){ lock->number, site, true, cells[LOCK_HOLDS],
                                            cells[LOCK_BLAME] });
    }
}

/* A wait for a condition or a thread is mostly one for work to come, so those follow the locks. */
static int compare_locks(const void *left, const void *right)
{
    const struct lock *a = left, *b = right;
    return a->has_holders != b->has_holders ? COMPARE(b->has_holders, a->has_holders)
           : a->time != b->time             ? COMPARE(b->time, a->time)
                                            : COMPARE(a->number, b->number);
}

static int compare_paths(const void *left, const void *right)
{
    const struct lock_path *a = left, *b = right;
    return a->lock != b->lock             ? COMPARE(a->lock, b->lock)
           : a->is_holder != b->is_holder ? COMPARE(a->is_holder, b->is_holder)
           : a->time != b->time           ? COMPARE(b->time, a->time)
                                          : COMPARE(a->context, b->context);
}

static const struct summary *summarise(struct view *view)
{
    struct summary *summary = view->root->detail = arena_new(&view->arena, sizeof *summary);
    struct collected_rows rows = { .profile = view->profile };
    struct pile locks = { .size = sizeof(struct lock) },
                paths = { .size = sizeof(struct lock_path) };
    if (!collected_check(view, locks_have_data(view->profile), "calls of pthreads", "pthreads",
                         false))
        return summary;
    collected_start(&rows, LOCK_WAITS_TABLE, "ccttaaaaa");
    add_rows(view, &rows, &locks, &paths);
    collected_start(&rows, LOCK_UNFINISHED_TABLE, "ccttaaaaa");
    add_rows(view, &rows, &locks, &paths);
    collected_report(view, &rows);
    summary->paths = pile_take(&paths, &view->arena, compare_paths, &summary->path_count);
    uint64_t times[2] = { 0, 0 };
    for (const struct lock_path *path = summary->paths;
         locks.items && path < summary->paths + summary->path_count; path++) {
        struct lock *lock = (struct lock *)locks.items + path->lock;
        lock->paths = lock->path_count++ ? lock->paths : path;
        times[lock->has_holders] += path->is_holder ? 0 : path->time;
    }
    summary->locks = pile_take(&locks, &view->arena, compare_locks, &summary->lock_count);
    char own[FORMAT_SIZE], other[FORMAT_SIZE];
    view_head(view, "threads waited %s for locks, and %s for conditions, barriers and joins",
              format_duration(own, times[true]), format_duration(other, times[false]));
    return summary;
}

const struct lock_path *locks_row_paths(const struct view *view, const struct row *row,
                                        size_t *count)
{
    const struct lock *lock = &((const struct summary *)view->root->detail)->locks[row->subject];
    *count = lock->path_count;
    return lock->paths;
}

static void name_origin(struct database *db, const struct origin *origin, struct buffer *out)
{
    buffer_printf(out, "%s", scope_name(db, origin->function));
    if (origin->line)
        buffer_printf(out, " (%s:%" PRIu32 ")", path_base(database_string(db, origin->file)),
                      origin->line);
}

void locks_name_path(struct profile *profile, uint32_t context, struct buffer *out)
{
    struct database *db = profile_database(profile_original(profile));
    const struct origin origin = collected_origin(db, context);
    bool is_beyond = false;
    name_origin(db, &origin, out);
    for (; context; context = database_context(db, context).parent) {
        const struct context frame = database_context(db, context);
        const struct scope function = database_scope(db, frame.scope);
        if (is_beyond && kind_is_frame(frame.kind) &&
            (!function.module || !collected_is_systems(db, &function)) &&
            strcmp(database_string(db, function.name), "_start") != 0)
            buffer_printf(out, " < %s", database_string(db, function.name));
        is_beyond |= frame.scope == origin.function;
    }
}

static struct cell place_cell(struct view *view, const struct lock *lock, bool of_holder)
{
    struct database *db = profile_database(profile_original(view->profile));
    struct buffer text = { 0 };
    for (size_t i = 0; !text.size && i < lock->path_count; i++) {
        const struct origin origin = collected_origin(db, lock->paths[i].context);
        if (lock->paths[i].is_holder == of_holder && origin.line)
            buffer_printf(&text, "%s:%" PRIu32, path_base(database_string(db, origin.file)),
                          origin.line);
        else if (lock->paths[i].is_holder == of_holder)
            name_origin(db, &origin, &text);
    }
    const struct cell cell = text_cell(view_keep(view, buffer_text(&text)));
    buffer_free(&text);
    return cell;
}

static void load_locks(struct view *view, struct row *root)
{
    (void)root;
    const struct summary *summary = summarise(view);
    for (size_t i = 0; i < summary->lock_count; i++) {
        const struct lock *lock = &summary->locks[i];
        if (!lock->path_count)
            continue;
        struct cell *cell = table_add_about(view, i);
        *cell++ = text_cell(lock->name);
        *cell++ = text_cell(database_string(view->db, lock->kind));
        *cell++ = time_cell(lock->time);
        *cell++ = number_cell(lock->waits);
        *cell++ = place_cell(view, lock, false);
        *cell = place_cell(view, lock, true);
    }
}

static void find_waiter(struct view *view, const struct row *row, struct subject *subject)
{
    size_t count;
    if (row->parent)
        *subject = collected_subject(view->profile, locks_row_paths(view, row, &count)->context);
}

const struct view_type locks_view = {
    .name = "locks",
    .summary = "locks by waiting time, with their foremost waiter and holder",
    .shape = SHAPE_TABLE,
    .columns = "lock kind wait_s waits waiter holder",
    .load = load_locks,
    .find_subject = find_waiter,
};

static void load_paths(struct view *view, struct row *root)
{
    (void)root;
    const struct summary *summary = summarise(view);
    struct buffer text = { 0 };
    for (const struct lock *lock = summary->locks;
         lock && lock < summary->locks + summary->lock_count; lock++) {
        for (size_t i = 0; i < lock->path_count; i++, text.size = 0) {
            const struct lock_path *path = &lock->paths[i];
            struct cell *cell = table_add_about(view, path->context);
            locks_name_path(view->profile, path->context, &text);
            *cell++ = text_cell(lock->name);
            *cell++ = text_cell(path->is_holder ? "held" : "waited");
            *cell++ = time_cell(path->time);
            *cell++ = number_cell(path->count);
            *cell = text_cell(view_keep(view, buffer_text(&text)));
        }
    }
    buffer_free(&text);
}

const struct view_type lock_paths_view = {
    .name = "lock-paths",
    .summary = "every call path that waited for a lock, or held it meanwhile",
    .shape = SHAPE_TABLE,
    .columns = "lock role time_s count call_path",
    .load = load_paths,
    .find_subject = collected_find_path,
};

struct site {
    uint64_t calls;
    struct origin origin;
    uint32_t context;
};

static int commonest_first(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->context, b->context);
}

static void load_calls(struct view *view, struct row *root)
{
    (void)root;
    struct database *db = profile_database(profile_original(view->profile));
    struct collected_rows rows = { .profile = view->profile };
    struct pile pile = { .size = sizeof(struct site) };
    size_t count;
    if (!collected_check(view, locks_have_data(view->profile), "calls of pthreads", "pthreads",
                         false))
        return;
    for (collected_start(&rows, LOCK_CALLS_TABLE, "ca"); collected_next(&rows);) {
        const uint32_t context = (uint32_t)rows.cells[LOCK_CALL_SITE];
        const struct origin origin = collected_origin(db, context);
        struct site *site =
            pile_get(&pile, (uint32_t[]){ origin.function, origin.file, origin.line, origin.call });
        *site = (struct site){ site->calls + rows.cells[LOCK_CALL_COUNT], origin, context };
    }
    collected_report(view, &rows);
    for (const struct site *site = pile_take(&pile, &view->arena, commonest_first, &count); count--;
         site++) {
        struct cell *cell =
            collected_origin_cells(db, table_add_about(view, site->context), &site->origin);
        *cell++ = text_cell(database_string(db, site->origin.call));
        *cell = number_cell(site->calls);
    }
}

const struct view_type lock_calls_view = {
    .name = "lock-calls",
    .summary = "the calls that did not wait, by call site",
    .shape = SHAPE_TABLE,
    .columns = "name file line call calls",
    .load = load_calls,
    .find_subject = collected_find_path,
};
