/* The finding of a contended lock, from whichever collector knows most. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/lock_format.h"
#include "common/memory.h"
#include "db/query/collected.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

enum { BYSTANDER_RATIO = 20 };

/*
 * How many threads a mean wait is over: those that wait, and those that work beside them. A
 * process's first thread that never waits for a lock has mostly done its work before or after.
 */
static double count_contenders(const struct survey *survey)
{
    const uint64_t threads = profile_overview(survey->profile)->threads;
    uint64_t *waits = memory_new(threads, sizeof *waits), longest = 0;
    struct collected_rows rows = { .profile = survey->profile };
    double count = 0;
    for (collected_start(&rows, LOCK_WAITS_TABLE, "ccttaaaaa"); collected_next(&rows);)
        waits[survey->workers.first[rows.thread]] += rows.cells[LOCK_WAIT];
    for (collected_start(&rows, LOCK_UNFINISHED_TABLE, "ccttaaaaa"); collected_next(&rows);)
        waits[survey->workers.first[rows.thread]] += rows.cells[LOCK_WAIT];
    for (uint32_t i = 0; i < threads; i++) {
        waits[i] = waits[i] ? waits[i] : survey->threads[i].in_locks;
        longest = waits[i] > longest ? waits[i] : longest;
    }
    for (uint32_t i = 0; i < threads; i++)
        count += waits[i] > longest / BYSTANDER_RATIO ||
                 (survey->threads[i].counts && database_thread(survey->db, i).number);
    free(waits);
    return fmax(2, count);
}

/* In OpenMP the first thread is one of the team. */
static double count_team(const struct survey *survey)
{
    double count = 0;
    if (!survey->has_samples)
        return inquiry_count_workers(survey);
    for (uint32_t i = 0; i < profile_overview(survey->profile)->threads; i++)
        count += survey->threads[i].counts;
    return fmax(2, count);
}

static void find_lock_in_samples(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const double wait = (double)survey->lock_wait,
                 saving = wait / (survey->is_lock_of_openmp ? count_team(survey)
                                                            : count_contenders(survey));
    if (profile_overview(survey->profile)->threads < 2 ||
        !inquiry_is_notable(inquiry, saving, wait))
        return;
    struct item *item = inquiry_find(inquiry, "contended lock", saving, "top-down",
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
    const double saving = wait / count_team(&inquiry->survey);
    if (inquiry_is_notable(inquiry, saving, 0)) {
        struct item *item = inquiry_find(inquiry, "contended lock", saving, "omp-waits",
                                         subject_of_row(waits.view, waits.rows[i]));
        item->title =
            inquiry_text(inquiry, "Contended OpenMP %s", consulted_cell(&waits, i, "kind").text);
        item->file = inquiry_cell(inquiry, consulted_cell(&waits, i, "file"));
        item->line = (uint32_t)consulted_cell(&waits, i, "line").number;
        item->detail =
            inquiry_text(inquiry, "Threads wait %s there, %" PRIu64 " times.",
                         inquiry_amount(inquiry, wait), consulted_cell(&waits, i, "waits").number);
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
    const double saving = wait / count_contenders(&inquiry->survey);
    const char *kind = locks.count ? consulted_cell(&locks, 0, "kind").text : "";
    if ((strstr(kind, "mutex") || strstr(kind, "lock")) && inquiry_is_notable(inquiry, saving, 0)) {
        const struct subject waiter = subject_of_row(locks.view, locks.rows[0]);
        struct item *item = inquiry_find(inquiry, "contended lock", saving, "locks", waiter);
        const char *holder = inquiry_cell(inquiry, consulted_cell(&locks, 0, "holder"));
        item->title = inquiry_text(inquiry, "Contended lock %.30s in %s",
                                   consulted_cell(&locks, 0, "lock").text,
                                   inquiry_place_at(inquiry, item, waiter.context));
        item->detail =
            inquiry_text(inquiry, "Threads wait %s for it, %" PRIu64 " times%s%.40s.",
                         inquiry_amount(inquiry, wait), consulted_cell(&locks, 0, "waits").number,
                         *holder ? "; the longest holds end at " : "", holder);
    } else {
        find_lock_of_openmp(inquiry);
    }
    view_destroy(locks.view);
}
