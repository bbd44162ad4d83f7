/* Findings of work that a process's threads share badly. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/pile.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

#define ALONE 0.95 /* of a function's cost, on one thread */
#define ALIKE 0.15 /* the difference of two costs */

/* The functions of the busiest process, as those that its first thread runs alone, and the shared.
 */
struct team_work {
    size_t count;
    double serial, *shared;
    double largest; /* of the serial work, in the next */
    uint32_t function;
    size_t workers, busiest;
    double sum;
};

static bool is_alone_in(const struct surveyed_function *function, size_t count, size_t thread)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)function->by_thread[i];
    return (double)function->by_thread[thread] >= ALONE * sum;
}

static bool is_shared(const struct surveyed_function *function, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = function->by_thread[i] > function->by_thread[most] ? i : most;
    return function->is_in_region || !is_alone_in(function, count, most);
}

/* `part` of the cost is that function's. */
static void add_serial(struct team_work *work, struct pile *parts, uint64_t cost, uint64_t part,
                       uint32_t function)
{
    double *sum = pile_get(parts, (uint32_t[4]){ function });
    *sum += (double)part;
    work->serial += (double)cost;
    work->function = *sum > work->largest ? function : work->function;
    work->largest = fmax(*sum, work->largest);
}

/* With `by_caller`, a function that others run too is serial below the callers that they never use.
 */
static struct team_work divide(const struct survey *survey, bool by_caller)
{
    struct team_work work = { .count = survey->process.end - survey->process.start };
    struct pile parts = { .size = sizeof(double) };
    work.shared = memory_new(work.count + 1, sizeof *work.shared);
    for (const struct surveyed_function *f = survey->functions;
         work.count && f < survey->functions + survey->function_count; f++) {
        if (is_shared(f, work.count)) {
            for (size_t i = 0; i < work.count; i++)
                work.shared[i] += (double)f->by_thread[i];
            if (by_caller && f->lonely_cost) {
                *work.shared -= (double)f->lonely_cost;
                add_serial(&work, &parts, f->lonely_cost, f->lonely_most, f->lonely_caller);
            }
        } else if (is_alone_in(f, work.count, 0)) {
            add_serial(&work, &parts, *f->by_thread, *f->by_thread, f->scope);
        }
    }
    pile_free(&parts);
    for (size_t i = 0; i < work.count; i++)
        work.busiest = work.shared[i] > work.shared[work.busiest] ? i : work.busiest;
    for (size_t i = 0; i < work.count; i++) {
        const struct surveyed_thread *thread = &survey->threads[survey->process.start + i];
        const bool is_worker =
            thread->counts &&
            (thread->of[IN_OPENMP] || work.shared[i] > work.shared[work.busiest] * (1 - ALONE));
        work.workers += is_worker;
        work.sum += is_worker ? work.shared[i] : 0;
    }
    return work;
}

static bool has_successor(const struct survey *survey, uint32_t thread)
{
    for (uint32_t i = thread + 1; i < survey->process.end; i++)
        if (survey->workers.first[i] == thread)
            return true;
    return false;
}

static void tell_of_imbalance(struct inquiry *inquiry, const struct team_work *work)
{
    const struct survey *survey = &inquiry->survey;
    const struct surveyed_function *culprit = NULL;
    const double most = work->shared[work->busiest], mean = work->sum / (double)work->workers;
    double largest = 0;
    for (const struct surveyed_function *f = survey->functions;
         f < survey->functions + survey->function_count; f++) {
        double excess = (double)f->by_thread[work->busiest];
        for (size_t i = 0; i < work->count; i++)
            excess -= (double)f->by_thread[i] / (double)work->workers;
        culprit = excess > largest && is_shared(f, work->count) ? f : culprit;
        largest = culprit == f ? excess : largest;
    }
    const uint32_t busiest = (uint32_t)(survey->process.start + work->busiest);
    const char *in;
    struct item *item =
        inquiry_find_in(inquiry, "imbalance", most - mean, survey_view_of_imbalance(culprit),
                        culprit ? culprit->scope : 0, &in);
    item->title = inquiry_text(inquiry, "Imbalance of threads%s", in);
    item->detail = inquiry_text(
        inquiry, "Thread %" PRIu32 " %s %s of the shared work, and the mean of %zu threads is %s.",
        database_thread(survey->db, busiest).number,
        has_successor(survey, busiest) ? "and its successors do" : "does",
        inquiry_amount(inquiry, most), work->workers, inquiry_amount(inquiry, mean));
}

/*
 * What the first thread runs alone is serial only if the run is long enough for it to have been. A
 * first thread that does just as much as the others, by another path, is one of them.
 */
static bool is_serial(const struct inquiry *inquiry, const struct team_work *work, bool by_caller)
{
    const double most = work->shared[work->busiest], workers = (double)work->workers;
    const bool is_peer = by_caller && *work->shared < most * (1 - ALONE) &&
                         fabs(work->serial - work->sum / workers) < most * ALIKE;
    return work->workers > 1 && !is_peer && inquiry_is_notable(inquiry, most, 0) &&
           inquiry_is_notable(inquiry, work->serial * (1 - 1 / workers), work->serial) &&
           work->serial * (1 - ALIKE) + most <= (double)inquiry->survey.elapsed;
}

void find_thread_faults(struct inquiry *inquiry)
{
    struct team_work work = divide(&inquiry->survey, true);
    const bool by_caller = is_serial(inquiry, &work, true);
    if (!by_caller) {
        free(work.shared);
        work = divide(&inquiry->survey, false);
    }
    const double most = work.shared[work.busiest], workers = (double)work.workers;
    const bool is_team = work.workers > 1 && !inquiry->survey.workers.is_arbitrary &&
                         inquiry_is_notable(inquiry, most, 0);
    if (is_serial(inquiry, &work, by_caller)) {
        const char *in;
        struct item *item =
            inquiry_find_in(inquiry, "serial section", work.serial * (1 - 1 / workers), "top-down",
                            work.function, &in);
        item->title = inquiry_text(inquiry, "Serial section%s", in);
        item->detail = inquiry_text(
            inquiry,
            "The first thread works alone for %s, %s of it here; %zu threads share the rest.",
            inquiry_amount(inquiry, work.serial), inquiry_amount(inquiry, work.largest),
            work.workers);
    }
    if (is_team && inquiry_is_notable(inquiry, most - work.sum / workers, most))
        tell_of_imbalance(inquiry, &work);
    free(work.shared);
}

/* Each run of a region counts, so this also sees an imbalance that moves. One word of it is enough.
 */
void find_uneven_region(struct inquiry *inquiry)
{
    const struct item *items = (const struct item *)inquiry->items.bytes;
    for (size_t i = 0; i < inquiry->items.size / sizeof *items; i++)
        if (strcmp(items[i].name, "imbalance") == 0)
            return;
    const struct consulted regions = inquiry_consult(inquiry, "omp-regions");
    size_t worst = 0;
    for (size_t i = 0; i < regions.count; i++)
        if (consulted_cell(&regions, i, "imbalance_s").number >
            consulted_cell(&regions, worst, "imbalance_s").number)
            worst = i;
    const double lost =
        regions.count ? inquiry_time(inquiry, consulted_cell(&regions, worst, "imbalance_s")) /
                            inquiry->survey.selected_ranks
                      : 0;
    if (inquiry_is_notable(inquiry, lost, 0)) {
        struct item *item = inquiry_find(inquiry, "imbalance", lost, "omp-regions",
                                         subject_of_row(regions.view, regions.rows[worst]));
        item->title = "Imbalance in a parallel region";
        item->file = inquiry_cell(inquiry, consulted_cell(&regions, worst, "file"));
        item->line = (uint32_t)consulted_cell(&regions, worst, "line").number;
        item->detail = inquiry_text(
            inquiry, "Its slowest thread works longer than the mean by %s of its time.",
            inquiry_cell(inquiry, consulted_cell(&regions, worst, "imbalance")));
    }
    view_destroy(regions.view);
}
