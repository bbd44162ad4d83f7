/*
 * Balance: functions by the time that imbalance loses in them, which is the slowest rank's own cost
 * less the mean. Whoever is done early waits in MPI, at a barrier or for an event, so those calls
 * mirror the imbalance without causing it. Each counts as a whole, and they are listed last.
 */
#include <string.h>

#include "common/memory.h"
#include "common/pattern.h"
#include "common/progress.h"
#include "db/query/rows.h"

enum { WORK, WAITING };

static bool name_is_waiting(const char *name)
{
    static const char *const starts[] = { "MPI_",
                                          "PMPI_",
                                          "mpi_",
                                          "pmpi_",
                                          "hpcrun_MPI_",
                                          "<omp idle>",
                                          "<omp barrier",
                                          "GOMP_barrier",
                                          "gomp_barrier",
                                          "gomp_team_barrier",
                                          "gomp_simple_barrier",
                                          "kmpc_barrier",
                                          "kmp_barrier",
                                          "kmp_fork_barrier",
                                          "kmp_join_barrier",
                                          "pthread_barrier_wait",
                                          "pthread_cond_wait",
                                          "pthread_cond_timedwait",
                                          "pthread_join",
                                          "futex_wait",
                                          "futex_abstimed_wait" };
    static const char *const wholes[] = { "poll", "ppoll", "epoll_wait", "epoll_pwait" };
    name += strspn(name, "_"); /* as in the C library's __GI___poll */
    name += strncmp(name, "GI_", 3) == 0 ? 2 + strspn(name + 2, "_") : 0;
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    for (size_t i = 0; i < LENGTH(wholes); i++)
        if (glob_matches(wholes[i], name))
            return true;
    return false;
}

static void load(struct view *view, struct row *root)
{
    struct database *db = view->db;
    const uint64_t count = database_overview(db)->contexts;
    struct row_finder finder = { 0 };
    for (uint32_t at = 1; at < count && progress_step("adding up", at, count); at++) {
        if (!kind_is_frame(database_context_kind(db, at)))
            continue;
        const struct context frame = database_context(db, at);
        struct row *row = row_find_function(&finder, view, root, &frame);
        if (!row->parts)
            row->is_whole =
                name_is_waiting(database_string(db, database_scope(db, frame.scope).name));
        row->group = row->is_whole ? WAITING : WORK;
        row_add(view, row, at);
        if (row->is_whole)
            at = database_context_end(db, at) - 1;
    }
    row_finder_free(&finder);
}

const struct view_type balance_view = {
    .name = "balance",
    .summary = "functions, by the time lost to imbalance among ranks or threads",
    .shape = SHAPE_LIST,
    .first_sort = EXCLUSIVE,
    .first_key = SORT_LOST,
    .has_stats = true,
    .groups = { "work", "waiting" },
    .load = load,
};
