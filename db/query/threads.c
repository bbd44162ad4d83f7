/* Threads: each one's totals. */
#include "common/memory.h"
#include "db/query/rows.h"

enum { HOST, RANK, PID };

void thread_add_columns(struct view *view)
{
    static const char *const first[] = { "host", "rank", "pid", "thread" };
    for (size_t i = 0; i < LENGTH(first); i++)
        view_add_column(view, first[i], "");
}

static void add_columns(struct view *view)
{
    thread_add_columns(view);
    for (size_t metric = 0; metric < view->metric_count; metric++)
        view_add_column(view, metric_own_name(&profile_overview(view->profile)->metrics[metric]),
                        "");
    view_add_column(view, "program", "");
    for (uint32_t thread = 0; thread < profile_overview(view->profile)->threads; thread++) {
        if (database_thread(view->db, thread).label) {
            view_add_column(view, "label", "");
            break;
        }
    }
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

struct cell thread_cell(struct view *view, uint32_t number, size_t column)
{
    const struct thread thread = database_thread(view->db, number);
    if (column == HOST)
        return (struct cell){ .type = CELL_TEXT, .text = database_string(view->db, thread.host) };
    if (column == RANK)
        return (struct cell){ .type = thread.rank == NO_RANK ? CELL_EMPTY : CELL_NUMBER,
                              .number = (uint64_t)thread.rank };
    return (struct cell){ .type = column == PID && !thread.pid ? CELL_EMPTY : CELL_NUMBER,
                          .number = column == PID ? thread.pid : thread.number };
}

static struct cell cell(struct view *view, const struct row *row, size_t column)
{
    const uint32_t metric = (uint32_t)(column - THREAD_COLUMNS);
    if (column < THREAD_COLUMNS)
        return thread_cell(view, row->subject, column);
    if (metric < view->metric_count)
        return amount_cell(view, metric, row->values[value_index(metric, INCLUSIVE)]);
    const struct thread thread = database_thread(view->db, row->subject);
    const uint32_t text = metric == view->metric_count ? thread.program : thread.label;
    return (struct cell){ .type = CELL_TEXT, .text = database_string(view->db, text) };
}

void thread_find_subject(struct view *view, const struct row *row, struct subject *subject)
{
    (void)view;
    subject->thread_plus_one = row->subject + 1;
}

const struct view_type threads_view = {
    .name = "threads",
    .summary = "the totals of each thread",
    .shape = SHAPE_TABLE,
    .load = load,
    .add_columns = add_columns,
    .cell = cell,
    .find_subject = thread_find_subject,
};
