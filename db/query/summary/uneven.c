/* Findings of work that is shared badly: among ranks, among threads, and among CPUs. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/mpi/views.h"
#include "db/query/pile.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

#define ALONE 0.95     /* of a function's cost, on one thread */
#define ALIKE 0.15     /* the difference of two costs */
#define FOREMOST 0.7   /* of all waiting, for one rank */
#define SATURATED 0.5  /* of their CPUs' time, used by a group of threads */
#define PREEMPTED 0.25 /* of the time of computing */

static struct subject function_subject(const struct surveyed_function *function)
{
    return (struct subject){ .function = function ? function->scope : 0,
                             .scope = function ? function->scope : 0 };
}

static const char *place_of(struct inquiry *inquiry, const struct surveyed_function *function)
{
    return function ? inquiry_text(inquiry, " in %s", inquiry_function(inquiry, function->scope))
                    : "";
}

void find_uneven_ranks(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const struct surveyed_rank *ranks = survey->ranks, *most = ranks, *second = NULL;
    const struct surveyed_function *culprit = NULL;
    double mean = 0, largest = 0;
    for (const struct surveyed_rank *rank = ranks; rank < ranks + survey->rank_count; rank++) {
        mean += (double)rank->useful / survey->rank_count;
        if (rank != most && rank->useful > most->useful)
            second = most, most = rank;
        else if (rank != most && (!second || rank->useful > second->useful))
            second = rank;
    }
    if (!second || !most->threads ||
        !inquiry_is_notable(inquiry, ((double)most->useful - mean) / most->threads,
                            (double)most->useful / most->threads))
        return;
    for (const struct surveyed_function *f = survey->functions;
         f < survey->functions + survey->function_count; f++) {
        const double excess =
            (double)f->by_rank[most - ranks] - (double)f->cost / survey->rank_count;
        culprit = excess > largest ? f : culprit;
        largest = fmax(excess, largest);
    }
    const double excess = (double)most->useful - mean;
    const bool is_alone =
        survey->rank_count > 2 && (double)(most->useful - second->useful) > FOREMOST * excess;
    culprit = largest > excess / 4 ? culprit : NULL;
    struct item *item = inquiry_find(inquiry, is_alone ? "late rank" : "imbalance",
                                     excess / most->threads, "balance", function_subject(culprit));
    item->title = is_alone ? inquiry_text(inquiry, "Rank %" PRId32 " is late%s", most->number,
                                          place_of(inquiry, culprit))
                           : inquiry_text(inquiry, "Imbalance%s", place_of(inquiry, culprit));
    item->detail = inquiry_text(inquiry, "Rank %" PRId32 " works %s, and the mean rank %s%s%s%s.",
                                most->number, inquiry_amount(inquiry, (double)most->useful),
                                inquiry_amount(inquiry, mean), culprit ? "; " : "",
                                culprit ? inquiry_amount(inquiry, largest) : "",
                                culprit ? " of the excess is here" : "");
}

void find_late_rank(struct inquiry *inquiry)
{
    const struct mpi_job *job = mpi_job_of(inquiry->survey.profile);
    if (!job->has_messages || job->measured < 2)
        return;
    const struct consulted waits = inquiry_consult(inquiry, "mpi-waits");
    struct pile ranks = { .size = sizeof(double) };
    double all = 0, most = 0;
    uint64_t late = 0;
    for (size_t i = 0; i < waits.count; i++) {
        const struct cell rank = consulted_cell(&waits, i, "late_rank");
        const double time = inquiry_time(inquiry, consulted_cell(&waits, i, "time_s"));
        double *sum =
            rank.type ? pile_get(&ranks, (uint32_t[4]){ (uint32_t)rank.number }) : &(double){ 0 };
        all += time;
        *sum += time * consulted_cell(&waits, i, "late_share").real;
        late = *sum > most ? rank.number : late;
        most = fmax(most, *sum);
    }
    size_t first = 0;
    while (first < waits.count && !(consulted_cell(&waits, first, "late_rank").type &&
                                    consulted_cell(&waits, first, "late_rank").number == late))
        first++;
    if (first < waits.count && most > FOREMOST * all &&
        inquiry_is_notable(inquiry, most / job->measured, 0)) {
        const struct subject wait = subject_of_row(waits.view, waits.rows[first]),
                             cause = mpi_wait_cause(waits.view, waits.rows[first]);
        const char *call = inquiry_cell(inquiry, consulted_cell(&waits, first, "call")),
                   *running = inquiry_cell(inquiry, consulted_cell(&waits, first, "running"));
        struct item *item =
            inquiry_find(inquiry, "late rank", most / job->measured, "mpi-waits", cause);
        if (!item->line)
            inquiry_place_at(inquiry, item, wait.context);
        item->subject = wait;
        item->title = inquiry_text(inquiry, "Rank %" PRIu64 " is late for %s", late, call);
        item->detail =
            inquiry_text(inquiry, "The others wait %s for it in all%s%.60s.",
                         inquiry_amount(inquiry, most), *running ? "; meanwhile: " : "", running);
    }
    pile_free(&ranks);
    view_destroy(waits.view);
}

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
    return !is_alone_in(function, count, most);
}

static void add_serial(struct team_work *work, double cost, uint32_t function)
{
    work->serial += cost;
    work->function = cost > work->largest ? function : work->function;
    work->largest = fmax(cost, work->largest);
}

/* With `by_caller`, a function that others run too is serial below the callers that they never use.
 */
static struct team_work divide(const struct survey *survey, bool by_caller)
{
    struct team_work work = { .count = survey->process.end - survey->process.start };
    work.shared = memory_new(work.count + 1, sizeof *work.shared);
    for (const struct surveyed_function *f = survey->functions;
         work.count && f < survey->functions + survey->function_count; f++) {
        if (is_shared(f, work.count)) {
            for (size_t i = 0; i < work.count; i++)
                work.shared[i] += (double)f->by_thread[i];
            if (by_caller && f->lonely_cost) {
                *work.shared -= (double)f->lonely_cost;
                add_serial(&work, (double)f->lonely_cost, f->lonely_caller);
            }
        } else if (is_alone_in(f, work.count, 0)) {
            add_serial(&work, (double)*f->by_thread, f->scope);
        }
    }
    for (size_t i = 0; i < work.count; i++)
        work.busiest = work.shared[i] > work.shared[work.busiest] ? i : work.busiest;
    for (size_t i = 0; i < work.count; i++) {
        const bool is_worker = survey->threads[survey->process.start + i].counts &&
                               work.shared[i] > work.shared[work.busiest] * (1 - ALONE);
        work.workers += is_worker;
        work.sum += is_worker ? work.shared[i] : 0;
    }
    return work;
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
    struct item *item =
        inquiry_find(inquiry, "imbalance", most - mean, "balance", function_subject(culprit));
    item->title = inquiry_text(inquiry, "Imbalance of threads%s", place_of(inquiry, culprit));
    item->detail = inquiry_text(
        inquiry,
        "Thread %" PRIu32 " does %s of the shared work, and the mean of %zu threads is %s.",
        database_thread(survey->db, (uint32_t)(survey->process.start + work->busiest)).number,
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
    const bool is_team = work.workers > 1 && inquiry_is_notable(inquiry, most, 0);
    if (is_serial(inquiry, &work, by_caller)) {
        struct item *item =
            inquiry_find(inquiry, "serial section", work.serial * (1 - 1 / workers), "top-down",
                         (struct subject){ .function = work.function, .scope = work.function });
        item->title =
            inquiry_text(inquiry, "Serial section in %s", inquiry_function(inquiry, work.function));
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
    const double ranks = fmax(1, (double)profile_overview(inquiry->survey.profile)->ranks),
                 lost =
                     regions.count
                         ? inquiry_time(inquiry, consulted_cell(&regions, worst, "imbalance_s")) /
                               ranks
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

/* The threads of a host that may run on the same CPUs. */
struct crowd {
    const char *cpus;
    uint32_t first, threads;
    double used;
};

static uint64_t count_cpus(const char *list)
{
    struct number_set set = { 0 };
    uint64_t count = 0;
    for (size_t i = 0, ok = number_set_parse(&set, list, &(struct error){ 0 }); ok && i < set.count;
         i++)
        count += set.ranges[i].last - set.ranges[i].first + 1;
    free(set.ranges);
    return count;
}

static void join_crowd(struct inquiry *inquiry, struct pile *crowds, struct string_table *lists,
                       uint32_t thread, const char *cpus)
{
    const struct survey *survey = &inquiry->survey;
    const struct surveyed_thread *own = &survey->threads[thread];
    const double used = (double)(own->total - own->of[BLOCKED]);
    if (!own->counts || used < NOTABLE_SHARE * (double)survey->elapsed)
        return;
    struct crowd *crowd = pile_get(crowds, (uint32_t[4]){ database_thread(survey->db, thread).host,
                                                          string_table_add(lists, cpus) });
    *crowd = (struct crowd){ string_table_keep(lists, cpus), crowd->threads ? crowd->first : thread,
                             crowd->threads + 1, crowd->used + used };
}

/* By sysmon's affinities. */
static bool find_crowd(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    const struct consulted bindings = inquiry_consult(inquiry, "affinity");
    struct pile crowds = { .size = sizeof(struct crowd) };
    struct string_table lists = { 0 };
    for (size_t i = 0; i < bindings.count; i++)
        join_crowd(inquiry, &crowds, &lists,
                   subject_of_row(bindings.view, bindings.rows[i]).thread_plus_one - 1,
                   consulted_cell(&bindings, i, "cpus").text);
    const struct crowd *worst = NULL, *all = (const struct crowd *)crowds.items;
    double saving = 0;
    for (size_t i = 0; i < pile_count(&crowds); i++) {
        const double cpus = (double)count_cpus(all[i].cpus),
                     own = (double)survey->elapsed * (1 - cpus / all[i].threads);
        if (cpus && own > saving && all[i].used > SATURATED * cpus * (double)survey->elapsed &&
            inquiry_is_notable(inquiry, own, 0))
            worst = &all[i], saving = own;
    }
    if (worst) {
        struct item *item =
            inquiry_find(inquiry, "shared core", saving, "affinity",
                         function_subject(survey->function_count ? survey->functions : NULL));
        item->subject = (struct subject){ .thread_plus_one = worst->first + 1 };
        item->title = inquiry_text(inquiry, "Threads share %s",
                                   count_cpus(worst->cpus) > 1 ? "cores" : "a core");
        item->detail = inquiry_text(
            inquiry, "%" PRIu32 " busy threads of host %.30s may run only on CPU %.40s.",
            worst->threads,
            database_string(survey->db, database_thread(survey->db, worst->first).host),
            worst->cpus);
    }
    view_destroy(bindings.view);
    pile_free(&crowds);
    string_table_free(&lists);
    return worst;
}

void find_shared_cores(struct inquiry *inquiry)
{
    const struct survey *survey = &inquiry->survey;
    double computing = 0, preempted = 0, count = 0;
    if (!survey->has_samples || !survey->second || find_crowd(inquiry))
        return;
    for (uint32_t i = 0; i < profile_overview(survey->profile)->threads; i++) {
        const struct surveyed_thread *thread = &survey->threads[i];
        count += thread->counts && thread->of[COMPUTING] > thread->total / 20;
        computing += thread->counts ? (double)(thread->of[COMPUTING] + thread->preempted) : 0;
        preempted += thread->counts ? (double)thread->preempted : 0;
    }
    if (!count || preempted < PREEMPTED * computing ||
        !inquiry_is_notable(inquiry, preempted / count, 0))
        return;
    struct item *item =
        inquiry_find(inquiry, "shared core", preempted / count, "top-down",
                     function_subject(survey->function_count ? survey->functions : NULL));
    item->title = "Threads wait for a core";
    item->detail = inquiry_text(
        inquiry, "Of %s in computing code, they had no CPU for %s; -e sysmon tells why.",
        inquiry_amount(inquiry, computing), inquiry_amount(inquiry, preempted));
}
