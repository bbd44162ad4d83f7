/* Tracks: every point of every thread's tracks. */
#include <math.h>

#include "common/memory.h"
#include "db/query/rows.h"

enum { TRACK = THREAD_COLUMNS, TIME, VALUE, RATE };

/* A row's `detail`. */
struct reference {
    uint64_t track, point;
};

static void add_columns(struct view *view)
{
    static const char *const own[] = { "track", "time_s", "value", "per_second" };
    thread_add_columns(view);
    for (size_t i = 0; i < LENGTH(own); i++)
        view_add_column(view, own[i], "");
}

static void load_track(struct view *view, uint32_t thread, uint64_t track)
{
    uint64_t from, to;
    profile_time_range(view->profile, &from, &to);
    const struct range all = database_points(view->db, track);
    const uint64_t end = database_point_search(view->db, all, to + 1);
    for (uint64_t point = database_point_search(view->db, all, from); point < end; point++) {
        struct reference *reference = arena_new(&view->arena, sizeof *reference);
        *reference = (struct reference){ track, point };
        row_create(view, view->root, &(struct row_key){ .subject = thread })->detail = reference;
    }
}

static void load(struct view *view, struct row *root)
{
    (void)root;
    for (uint32_t thread = 0; thread < profile_overview(view->profile)->threads; thread++) {
        const struct range tracks = database_tracks(view->db, thread);
        for (uint64_t i = tracks.start; i < tracks.end && profile_has_thread(view->profile, thread);
             i++)
            load_track(view, thread, i);
    }
}

static struct cell cell(struct view *view, const struct row *row, size_t column)
{
    if (column < THREAD_COLUMNS)
        return thread_cell(view, row->subject, column);
    struct database *db = view->db;
    const struct reference *at = row->detail;
    const struct track track = database_track(db, at->track);
    const struct point point = database_point(db, at->point);
    if (column == TRACK)
        return (struct cell){ .type = CELL_TEXT, .text = database_string(db, track.name) };
    if (column == TIME)
        return time_cell(point.time);
    if (column == VALUE)
        return (struct cell){ .type = CELL_AMOUNT,
                              .number = point.value,
                              .unit = database_string(db, track.unit),
                              .decimals = track.decimals };
    const bool has_rate = track.is_cumulative && at->point > database_points(db, at->track).start;
    const struct point before = has_rate ? database_point(db, at->point - 1) : point;
    if (before.time >= point.time)
        return (struct cell){ .type = CELL_EMPTY };
    return (struct cell){ .type = CELL_REAL,
                          .real = (double)(point.value - before.value) / pow(10, track.decimals) /
                                  ((double)(point.time - before.time) / 1e9) };
}

static void find_subject(struct view *view, const struct row *row, struct subject *subject)
{
    const uint64_t time =
        row->parent ? database_point(view->db, ((const struct reference *)row->detail)->point).time
                    : 0;
    *subject = (struct subject){
        .has_time = true, .thread_plus_one = row->subject + 1, .from = time, .to = time
    };
}

bool view_has_tracks(struct profile *profile)
{
    const uint32_t threads = (uint32_t)profile_overview(profile)->threads;
    return threads && database_tracks(profile_database(profile), threads - 1).end > 0;
}

const struct view_type tracks_view = {
    .name = "tracks",
    .summary = "counters over time, for each thread",
    .shape = SHAPE_TABLE,
    .load = load,
    .add_columns = add_columns,
    .cell = cell,
    .find_subject = find_subject,
};
