/*
 * Balance: functions by the time that imbalance loses in them, which is the slowest rank's own cost
 * less the mean. Whoever is done early waits in MPI, at a barrier or for an event, so those calls
 * mirror the imbalance without causing it. Each owns what it calls, and they are listed last.
 */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/code.h"
#include "db/query/rows.h"
#include "db/query/waiting.h"
#include "db/query/workers.h"

enum { WORK, WAITING };
enum { IDLE_RATIO = 20 };

/* The `subject` of a function's row says what its name means. */
enum { UNKNOWN, PLAIN, WAITS, PAUSES_WAITING };

static void classify(struct database *db, struct row *row)
{
    const struct scope scope = database_scope(db, row->scope);
    const char *name = database_string(db, scope.name);
    row->is_waiting = waiting_begins(name, module_name(db, scope.module));
    row->group = row->is_waiting ? WAITING : WORK;
    row->subject = row->is_waiting ? WAITS : waiting_pauses(name) ? PAUSES_WAITING : PLAIN;
}

static bool has_strangers(struct profile *profile)
{
    const struct population *all = profile_population(profile);
    if (all->unit == UNIT_RANK)
        return false;
    bool *is_quiet = waiting_quiet_threads(profile);
    uint32_t quiet = 0, streams = 0;
    uint64_t most = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        quiet += is_quiet[all->threads[i]];
        streams += database_thread(profile_database(profile), all->threads[i]).is_gpu_stream;
        const uint64_t own = profile_thread_total(profile, all->threads[i], 0);
        most = own > most ? own : most;
    }
    free(is_quiet);
    const bool first_only_waits =
        all->count > 2 && !database_thread(profile_database(profile), *all->threads).number &&
        profile_thread_total(profile, *all->threads, 0) < most / IDLE_RATIO;
    return quiet || first_only_waits || (streams && streams < all->count);
}

static bool has_successors(struct profile *profile)
{
    if (profile_population(profile)->unit == UNIT_RANK)
        return false;
    const struct workers workers = workers_find(profile, 0, 0);
    free(workers.first);
    return workers.has_successors;
}

static void load(struct view *view, struct row *root)
{
    struct database *db = view->db;
    const uint64_t count = database_overview(db)->contexts;
    struct row **wait_of = memory_new(count, sizeof *wait_of); /* that a context is in */
    struct row_finder finder = { 0 };
    for (uint32_t at = 1; at < count && progress_step("adding up", at, count); at++) {
        const struct context frame = database_context(db, at);
        struct row *wait = wait_of[at] = wait_of[frame.parent];
        if (!kind_is_frame(frame.kind))
            continue;
        struct row *row = row_find_function(&finder, view, root, &frame);
        if (row->subject == UNKNOWN)
            classify(db, row);
        wait_of[at] = row->subject == PAUSES_WAITING ? NULL : wait || !row->is_waiting ? wait : row;
        row_add(view, wait_of[at] ? wait_of[at] : row, at);
    }
    row_finder_free(&finder);
    free(wait_of);
    if (has_successors(view->profile))
        view->warning = "threads that ran in turn count as if at once; the summary has the loss";
    else if (has_strangers(view->profile))
        view->warning = "helper threads or GPU streams count too; select the threads to compare";
}

const struct view_type balance_view = {
    .name = "balance",
    .summary = "functions, by the time lost to imbalance among ranks or threads",
    .shape = SHAPE_LIST,
    .first_sort = EXCLUSIVE,
    .first_key = SORT_LOST,
    .has_stats = true,
    .needs_own_cost = true,
    .groups = { "work", "waiting" },
    .is_bulk = true,
    .load = load,
};
