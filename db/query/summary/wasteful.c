/* Findings of time or memory that is spent needlessly. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/memory_format.h"
#include "common/monitor_format.h"
#include "common/text.h"
#include "db/query/mpi/job.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

enum {
    MANY_CALLS = 1000,
    TINY_BYTES = 512,
    QUICK_CALL_NS = 50 * 1000, /* a longer one waits, which larger requests would not cure */
    STRETCHES = 4,
    LEAST_GROWTH = 16 << 20,
};

#define HOT_SHARE 0.25     /* of all time, in one loop */
#define VECTOR_SAVING 0.25 /* of that loop's time: a guess, and low, since many cannot be */

/* How many were at it at once, on average, if they also spent `unseen` on waits. */
static double count_workers(const struct survey *survey, double unseen)
{
    const uint64_t threads = profile_overview(survey->profile)->threads;
    double count = 0;
    for (uint32_t i = 0; i < threads; i++)
        count += survey->has_samples ? survey->threads[i].counts
                                     : profile_has_thread(survey->profile, i);
    if (survey->has_samples)
        count =
            fmin(count, ((double)survey->total + (survey->metric == survey->busy ? unseen : 0)) /
                            (double)survey->elapsed);
    return fmax(1, count);
}

static double count_ranks(const struct survey *survey)
{
    return survey->has_samples ? fmax(1, survey->rank_count)
                               : fmax(1, (double)profile_overview(survey->profile)->ranks);
}

static void find_lock_in_samples(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const double wait = (double)survey->lock_wait;
    if (profile_overview(survey->profile)->threads < 2 ||
        !inquiry_is_notable(inquiry, wait / count_workers(survey, 0), wait))
        return;
    struct item *item =
        inquiry_find(inquiry, "contended lock", wait / count_workers(survey, 0), "top-down",
                     collected_subject(survey->profile, survey->lock_context));
    item->metric = survey->metric;
    item->title = inquiry_text(inquiry, "Contended lock in %s",
                               inquiry_place_at(inquiry, item, survey->lock_context));
    item->detail = inquiry_text(inquiry, "Threads wait %s for locks, most of all here; -e %s.",
                                inquiry_amount(inquiry, wait),
                                survey->is_lock_of_openmp ? "omptp tells of each"
                                                          : "pthreads tells who holds them");
}

static void find_lock_of_openmp(struct inquiry *inquiry)
{
    const struct consulted waits = inquiry_consult(inquiry, "omp-waits");
    size_t i = 0;
    while (i < waits.count && !strstr(consulted_cell(&waits, i, "kind").text, "lock") &&
           !strstr(consulted_cell(&waits, i, "kind").text, "critical"))
        i++;
    const double wait =
        i < waits.count ? inquiry_time(inquiry, consulted_cell(&waits, i, "time_s")) : 0;
    if (inquiry_is_notable(inquiry, wait / count_workers(&inquiry->survey, 0), 0)) {
        struct item *item =
            inquiry_find(inquiry, "contended lock", wait / count_workers(&inquiry->survey, 0),
                         "omp-waits", subject_of_row(waits.view, waits.rows[i]));
        item->title =
            inquiry_text(inquiry, "Contended OpenMP %s", consulted_cell(&waits, i, "kind").text);
        item->file = inquiry_cell(inquiry, consulted_cell(&waits, i, "file"));
        item->line = (uint32_t)consulted_cell(&waits, i, "line").number;
        item->detail =
            inquiry_text(inquiry, "Threads wait %s there, %" PRIu64 " times.",
                         inquiry_amount(inquiry, wait), consulted_cell(&waits, i, "count").number);
    } else {
        find_lock_in_samples(inquiry);
    }
    view_destroy(waits.view);
}

void find_contended_lock(struct inquiry *inquiry)
{
    const struct consulted locks = inquiry_consult(inquiry, "locks");
    const double wait =
        locks.count ? inquiry_time(inquiry, consulted_cell(&locks, 0, "wait_s")) : 0;
    const char *kind = locks.count ? consulted_cell(&locks, 0, "kind").text : "";
    if ((strstr(kind, "mutex") || strstr(kind, "lock")) &&
        inquiry_is_notable(inquiry, wait / count_workers(&inquiry->survey, wait), 0)) {
        const struct subject waiter = subject_of_row(locks.view, locks.rows[0]);
        struct item *item =
            inquiry_find(inquiry, "contended lock", wait / count_workers(&inquiry->survey, wait),
                         "locks", waiter);
        const char *holder = inquiry_cell(inquiry, consulted_cell(&locks, 0, "holder"));
        item->title = inquiry_text(inquiry, "Contended lock %.30s in %s",
                                   consulted_cell(&locks, 0, "lock").text,
                                   inquiry_place_at(inquiry, item, waiter.context));
        item->detail =
            inquiry_text(inquiry, "Threads wait %s for it, %" PRIu64 " times%s%.40s.",
                         inquiry_amount(inquiry, wait), consulted_cell(&locks, 0, "waits").number,
                         *holder ? "; it is held longest by " : "", holder);
    } else {
        find_lock_of_openmp(inquiry);
    }
    view_destroy(locks.view);
}

/* Of a view with the columns call, calls, bytes and time_s, whose longest row comes first. */
static void find_tiny(struct inquiry *inquiry, const char *view, const char *name,
                      const char *things, bool (*moves_data)(const char *call))
{
    const struct consulted sites = inquiry_consult(inquiry, view);
    double time = 0;
    uint64_t calls = 0, bytes = 0;
    size_t first = 0;
    for (size_t i = sites.count; i-- > 0;) {
        const uint64_t own_calls = consulted_cell(&sites, i, "calls").number,
                       own_bytes = consulted_cell(&sites, i, "bytes").number;
        const struct cell own_time = consulted_cell(&sites, i, "time_s");
        if (own_calls < MANY_CALLS || !own_bytes || own_bytes / own_calls >= TINY_BYTES ||
            own_time.number / own_calls > QUICK_CALL_NS ||
            !moves_data(consulted_cell(&sites, i, "call").text))
            continue;
        time += inquiry_time(inquiry, own_time);
        calls += own_calls;
        bytes += own_bytes;
        first = i;
    }
    if (calls && inquiry_is_notable(inquiry, time / count_ranks(&inquiry->survey), 0)) {
        char count[TEXT_COUNT_SIZE];
        const struct subject site = subject_of_row(sites.view, sites.rows[first]);
        struct item *item =
            inquiry_find(inquiry, name, time / count_ranks(&inquiry->survey), view, site);
        item->title = inquiry_text(inquiry, "Many tiny %s in %s", things,
                                   inquiry_place_at(inquiry, item, site.context));
        item->detail = inquiry_text(
            inquiry, "%s calls, foremost of %.30s, move %" PRIu64 " B each and take %s.",
            text_count(count, calls), consulted_cell(&sites, first, "call").text, bytes / calls,
            inquiry_amount(inquiry, time));
    }
    view_destroy(sites.view);
}

static bool is_any_call(const char *call)
{
    return *call;
}

/* A collective of a few bytes is mostly a wait. */
static bool is_message(const char *call)
{
    return strcasestr(call, "send") || strcasestr(call, "recv") || strstr(call, "Put") ||
           strstr(call, "Get");
}

void find_tiny_requests(struct inquiry *inquiry)
{
    find_tiny(inquiry, "io-sites", "tiny requests", "reads or writes", is_any_call);
}

void find_tiny_messages(struct inquiry *inquiry)
{
    find_tiny(inquiry, "mpi-sites", "tiny messages", "messages", is_message);
}

void find_scalar_loop(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    for (const struct surveyed_loop *loop = survey->loops;
         loop < survey->loops + survey->loop_count; loop++) {
        const struct context context = database_context(survey->db, loop->context);
        const struct scope scope = database_scope(survey->db, context.scope),
                           function = database_scope(survey->db, scope.function);
        const double saving = VECTOR_SAVING * (double)loop->cost / count_workers(survey, 0);
        if (scope.widths != WIDTH_SCALAR ||
            (double)loop->cost < HOT_SHARE * (double)survey->total ||
            loop->cost < loop->inclusive - loop->inclusive / 10 ||
            collected_is_systems(survey->db, &function) || !inquiry_is_notable(inquiry, saving, 0))
            continue;
        struct subject subject = subject_of_context(survey->profile, loop->context);
        struct item *item = inquiry_find(inquiry, "scalar loop", saving, "loops", subject);
        item->title = inquiry_text(inquiry, "Hot loop not vectorised in %s",
                                   inquiry_function(inquiry, scope.function));
        item->detail = inquiry_text(
            inquiry, "It takes %s. The saving is a guess, and needs independent iterations.",
            inquiry_amount(inquiry, (double)loop->cost));
        return;
    }
}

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
