/* Threads: each one's totals. */
#include "common/memory.h"
#include "db/query/rows.h"

enum { HOST, RANK, PID, THREAD, FIRST_TOTAL };

static void add_columns(struct view *view)
{
    static const char *const first[] = { "host", "rank", "pid", "thread" };
    for (size_t i = 0; i < LENGTH(first); i++)
        view_add_column(view, first[i], "");
    for (size_t metric = 0; metric < view->metric_count; metric++)
        view_add_column(view, profile_overview(view->profile)->metrics[metric].name, "");
    view_add_column(view, "program", "");
}

static void load(struct view *view, struct row *root)
{
    for (uint32_t thread = 0; thread < profile_overview(view->profile)->threads; thread++) {
        if (!profile_has_thread(view->profile, thread))
            continue;
        struct row *row = row_create(view, root, &(struct row_key){ .subject = thread });
        for (uint32_t metric = 0; metric < view->metric_count; metric++)
            row->values[value_index(metric, INCLUSIVE)] =
                profile_thread_total(view->profile, thread, metric);
    }
}

static struct cell cell(struct view *view, const struct row *row, size_t column)
{
    const struct thread thread = database_thread(view->db, row->subject);
    const uint32_t metric = (uint32_t)(column - FIRST_TOTAL);
    if (column == RANK)
        return (struct cell){ .type = thread.rank == NO_RANK ? CELL_EMPTY : CELL_NUMBER,
                              .number = (uint64_t)thread.rank };
    if (column == PID || column == THREAD)
        return (struct cell){ .type = CELL_NUMBER,
                              .number = column == PID ? thread.pid : thread.number };
    if (column != HOST && metric < view->metric_count)
        return (struct cell){ .type = CELL_AMOUNT,
                              .number = row->values[value_index(metric, INCLUSIVE)],
                              .metric = metric };
    return (struct cell){ .type = CELL_TEXT,
                          .text = database_string(view->db,
                                                  column == HOST ? thread.host : thread.program) };
}

const struct view_type threads_view = {
    .name = "threads",
    .summary = "the totals of each thread",
    .shape = SHAPE_TABLE,
    .load = load,
    .add_columns = add_columns,
    .cell = cell,
};
