#include "db/query/chart.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/number.h"
#include "db/query/format.h"
#include "db/store/database.h"

enum { HEIGHTS = 8 };

/* On the straight line between the points around `time`; the nearest point outside the track. */
static double value_at(struct database *db, struct range points, uint64_t time)
{
    const uint64_t row = database_point_search(db, points, time);
    const struct point after = database_point(db, row < points.end ? row : row - 1);
    if (row == points.start || row == points.end)
        return (double)after.value;
    const struct point before = database_point(db, row - 1);
    const double share = after.time > before.time
                             ? (double)(time - before.time) / (double)(after.time - before.time)
                             : 1;
    return (double)before.value + share * ((double)after.value - (double)before.value);
}

/* A level holds until its next point. */
static double highest(struct database *db, struct range points, uint64_t from, uint64_t to)
{
    uint64_t row = database_point_search(db, points, from + 1), most = 0;
    for (row -= row > points.start; row < points.end && database_point(db, row).time < to; row++)
        most = database_point(db, row).value > most ? database_point(db, row).value : most;
    return (double)most;
}

/* Negative where the track has no data. */
static double level(struct database *db, const struct track *track, struct range points,
                    uint64_t from, uint64_t to)
{
    if (points.start == points.end || from >= to || to <= database_point(db, points.start).time ||
        from >= database_point(db, points.end - 1).time)
        return -1;
    if (!track->is_cumulative)
        return highest(db, points, from, to);
    return fmax(0, value_at(db, points, to) - value_at(db, points, from)) * 1e9 /
           (double)(to - from);
}

static void put_amount(struct buffer *out, struct database *db, const struct track *track,
                       double value)
{
    const struct metric scale = { .unit = database_string(db, track->unit),
                                  .decimals = track->decimals };
    const uint64_t whole = to_u64(value + 0.5);
    char amount[FORMAT_SIZE];
    if (track->is_cumulative && strcmp(scale.unit, "s") == 0)
        buffer_printf(out, "%.0f%%", 100 * value / pow(10, track->decimals));
    else
        buffer_printf(out, "%s%s",
                      strcmp(scale.unit, "B") == 0 && !scale.decimals
                          ? format_with_unit(amount, whole, "B")
                          : format_amount(amount, &scale, whole),
                      track->is_cumulative ? " a second" : "");
}

static void make_title(struct buffer *title, struct database *db, uint32_t number,
                       const struct track *track, double least, double peak)
{
    const struct thread thread = database_thread(db, number);
    const bool stays_high = !track->is_cumulative && least > peak / 4 && least < peak;
    buffer_printf(title, "%s, %s", database_string(db, track->name), stays_high ? "from " : "up");
    if (stays_high)
        put_amount(title, db, track, least);
    buffer_printf(title, " to ");
    put_amount(title, db, track, peak);
    buffer_printf(title, ", on ");
    if (database_overview(db)->ranks > 1 && thread.rank != NO_RANK)
        buffer_printf(title, "rank %" PRId32 ", ", thread.rank);
    buffer_printf(title, "thread %" PRIu32 " of %s", thread.number,
                  database_string(db, thread.program));
}

bool chart_create(struct chart *chart, struct profile *profile, uint32_t thread, size_t index,
                  uint64_t from, uint64_t to, size_t columns)
{
    struct database *db = profile_database(profile);
    const struct range tracks = database_tracks(db, thread);
    if (index >= tracks.end - tracks.start)
        return false;
    const struct track track = database_track(db, tracks.start + index);
    const struct range points = database_points(db, tracks.start + index);
    double *levels = memory_new(columns, sizeof *levels), peak = 0, least = INFINITY;
    for (size_t i = 0; i < columns; i++) {
        levels[i] = level(db, &track, points, from + (to - from) * i / columns,
                          from + (to - from) * (i + 1) / columns);
        peak = fmax(peak, levels[i]);
        least = levels[i] < 0 ? least : fmin(least, levels[i]);
    }
    *chart = (struct chart){ 0 };
    make_title(&chart->title, db, thread, &track, least, peak);
    for (size_t i = 0; i < columns; i++) {
        const long height = peak > 0 ? lround(levels[i] / peak * (HEIGHTS - 1)) : 0;
        buffer_printf(&chart->bars, "%s", format_bar(levels[i] < 0 ? 0 : (unsigned)height + 1));
    }
    free(levels);
    return true;
}

size_t chart_count(struct profile *profile, uint32_t thread)
{
    const struct range tracks = database_tracks(profile_database(profile), thread);
    return tracks.end - tracks.start;
}

bool chart_find(struct profile *profile, const char *name, uint32_t *thread, size_t *index)
{
    struct database *db = profile_database(profile);
    for (*thread = 0; *thread < profile_overview(profile)->threads; ++*thread)
        for (*index = 0;
             profile_has_thread(profile, *thread) && *index < chart_count(profile, *thread);
             ++*index)
            if (path_has_suffix(
                    database_string(
                        db, database_track(db, database_tracks(db, *thread).start + *index).name),
                    name))
                return true;
    return false;
}

void chart_free(struct chart *chart)
{
    buffer_free(&chart->title);
    buffer_free(&chart->bars);
}
