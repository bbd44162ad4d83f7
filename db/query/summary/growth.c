/* The finding of memory that grows all through a run. */
#include <string.h>

#include "common/memory_format.h"
#include "common/monitor_format.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

enum { STRETCHES = 4, LEAST_GROWTH = 16 << 20 };

/* By how much a level has grown, if it did so in each stretch of the selected time. Or else 0. */
static uint64_t steady_growth(const struct survey *survey, struct range points)
{
    uint64_t from, to, levels[STRETCHES + 1];
    profile_time_range(survey->profile, &from, &to);
    if (points.end - points.start <= STRETCHES)
        return 0;
    const uint64_t first = database_point(survey->db, points.start).time,
                   last = database_point(survey->db, points.end - 1).time;
    from = first > from ? first : from;
    to = last < to ? last : to;
    if (to <= from)
        return 0;
    const uint64_t margin = (to - from) / 10; /* for setting up and for tidying */
    for (size_t i = 0; i <= STRETCHES; i++) {
        const uint64_t row = database_point_search(
            survey->db, points, from + margin + (to - from - 2 * margin) / STRETCHES * i + 1);
        levels[i] = database_point(survey->db, row - (row > points.start)).value;
    }
    const uint64_t growth = levels[STRETCHES] > *levels ? levels[STRETCHES] - *levels : 0;
    for (size_t i = 0; i < STRETCHES; i++)
        if (levels[i + 1] < levels[i] + growth / STRETCHES / 3)
            return 0;
    return growth >= LEAST_GROWTH && growth >= *levels / 4 ? growth : 0;
}

void find_growing_heap(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const bool has_heap = mem_has_data(survey->profile);
    uint64_t most = 0;
    uint32_t thread = 0;
    for (uint32_t i = 0; i < profile_overview(survey->profile)->threads; i++) {
        const struct range tracks = database_tracks(survey->db, i);
        for (uint64_t track = tracks.start;
             profile_has_thread(survey->profile, i) && track < tracks.end; track++) {
            const char *name = database_string(survey->db, database_track(survey->db, track).name);
            const uint64_t growth = strstr(name, has_heap ? MEM_TRACK : RESIDENT_TRACK)
                                        ? steady_growth(survey, database_points(survey->db, track))
                                        : 0;
            thread = growth > most ? i : thread;
            most = growth > most ? growth : most;
        }
    }
    if (!most)
        return;
    const struct consulted holders = inquiry_consult(inquiry, "mem-peak");
    const struct subject subject = holders.count
                                       ? subject_of_row(holders.view, holders.rows[0])
                                       : (struct subject){ .thread_plus_one = thread + 1 };
    struct item *item =
        inquiry_find(inquiry, "growing heap", 0, holders.count ? "mem-peak" : "processes", subject);
    item->title = holders.count ? inquiry_text(inquiry, "Growing heap in %s",
                                               inquiry_place_at(inquiry, item, subject.context))
                                : "Growing memory";
    item->detail = inquiry_text(
        inquiry, "A process grows all through the run, by %s; %s%s%s.",
        inquiry_cell(inquiry, bytes_cell(most)),
        holders.count ? "this line holds " : "-e mem tells which line holds it",
        holders.count ? inquiry_cell(inquiry, consulted_cell(&holders, 0, "bytes")) : "",
        holders.count ? " at the peak" : "");
    view_destroy(holders.view);
}
