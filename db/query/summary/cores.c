/* The finding of threads that lack CPUs. */
#include <inttypes.h>
#include <stdlib.h>

#include "db/query/pile.h"
#include "db/query/subject.h"
#include "db/query/summary/findings.h"

#define SATURATED 0.5  /* of their CPUs' time, used by a group of threads */
#define PREEMPTED 0.25 /* of the time of computing */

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
            inquiry_is_notable(inquiry, own, own))
            worst = &all[i], saving = own;
    }
    if (worst) {
        struct item *item = inquiry_find_in(inquiry, "shared core", saving, "affinity",
                                            survey->functions->scope, &(const char *){ 0 });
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
        !inquiry_is_notable(inquiry, preempted / count, computing / (count * count)))
        return;
    const uint32_t costliest = survey->functions->scope;
    struct item *item = inquiry_find(inquiry, "shared core", preempted / count, "top-down",
                                     (struct subject){ .function = costliest, .scope = costliest });
    item->title = count > 1 ? "Threads wait for a core" : "The program waits for a core";
    item->file = ""; /* no line is to blame */
    item->line = 0;
    item->detail = inquiry_text(
        inquiry, "Of %s in computing code, %s went without a CPU; -e sysmon tells why.",
        inquiry_amount(inquiry, computing), inquiry_amount(inquiry, preempted));
}
