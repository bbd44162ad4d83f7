/* The panes of memory, I/O, locks and hosts, and what each shows below its table. */
#include "common/io_format.h"
#include "common/memory_format.h"
#include "db/query/chart.h"
#include "db/query/format.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"
#include "db/query/subject.h"
#include "viewer/panes/book.h"

enum { LABEL_WIDTH = 16, WIDEST_BAR = 40 };

static void draw_chart(struct area area, struct chart *chart)
{
    struct pen title = pen_at(area, 0, STYLE_BAR), bars = pen_at(area, 1, STYLE_PLAIN);
    pen_printf(&title, STYLE_PLAIN, " %s", buffer_text(&chart->title));
    pen_printf(&bars, STYLE_LOOP, " %s", buffer_text(&chart->bars));
    chart_free(chart);
}

static bool make_chart(struct chart *chart, struct profile *profile, uint32_t thread, size_t track,
                       int width)
{
    return width > 2 && chart_create(chart, profile, thread, track, 0,
                                     profile_overview(profile)->duration, (size_t)width - 2);
}

/* Of the first selected process that has one. */
static void draw_heap(struct view *view, const struct row *row, struct area *area)
{
    (void)row;
    struct chart chart;
    uint32_t thread;
    size_t track;
    if (chart_find(view->profile, MEM_TRACK, &thread, &track) &&
        make_chart(&chart, view->profile, thread, track, area->width))
        draw_chart(pane_take_details(area, 1), &chart);
}

static void draw_tracks(struct view *view, const struct row *row, struct area *area)
{
    struct chart chart;
    const uint32_t thread = subject_of_row(view, row).thread_plus_one - 1;
    const size_t count = chart_count(view->profile, thread);
    struct area below = pane_take_details(area, count ? 2 * count - 1 : 0);
    for (size_t i = 0;
         below.height >= 2 && make_chart(&chart, view->profile, thread, i, below.width); i++)
        draw_chart(area_take_top(&below, 2), &chart);
}

/* If they do not all fit, the rarest are left out. */
static void draw_sizes(struct view *view, const struct row *row, struct area *area)
{
    size_t count;
    const struct io_size *sizes = io_row_sizes(view, row, &count);
    struct area below = pane_take_details(area, count);
    struct pen title = pen_at(area_take_top(&below, 1), 0, STYLE_BAR);
    uint64_t most = 1;
    pen_printf(&title, STYLE_PLAIN, " %srequests, by their size in bytes and up to twice that",
               count > (size_t)below.height ? "the commonest " : "");
    for (size_t i = 0; i < count; i++)
        most = sizes[i].calls > most ? sizes[i].calls : most;
    for (size_t i = 0, line = 0; i < count; i++) {
        size_t commoner = 0;
        for (size_t k = 0; k < count; k++)
            commoner +=
                sizes[k].calls > sizes[i].calls || (sizes[k].calls == sizes[i].calls && k < i);
        if (commoner >= (size_t)below.height)
            continue;
        struct pen pen = pen_at(below, (int)line++, STYLE_PLAIN);
        struct buffer label = { 0 };
        char text[FORMAT_SIZE];
        buffer_printf(&label, "%s ", sizes[i].is_write ? IO_KIND_WRITE : IO_KIND_READ);
        format_power(&label, sizes[i].from);
        pen_field(&pen, STYLE_DIM, buffer_text(&label), -LABEL_WIDTH, CUT_END);
        pen_field(&pen, STYLE_PLAIN,
                  format_amount(text, &(struct metric){ .unit = "" }, sizes[i].calls),
                  -AMOUNT_WIDTH - 2, CUT_END);
        pen_field(&pen, STYLE_PLAIN, format_duration(text, sizes[i].time), -AMOUNT_WIDTH - 2,
                  CUT_END);
        pen_write(&pen, STYLE_PLAIN, " ");
        pen_bar(&pen, STYLE_LOOP, (double)sizes[i].calls / (double)most,
                pen_room(&pen) > WIDEST_BAR ? WIDEST_BAR : pen_room(&pen) - 1);
        buffer_free(&label);
    }
}

static void draw_paths(struct view *view, const struct row *row, struct area *area)
{
    size_t count, waiters = 0;
    const struct lock_path *paths = locks_row_paths(view, row, &count);
    struct area below = pane_take_details(area, count);
    struct pen title = pen_at(area_take_top(&below, 1), 0, STYLE_BAR);
    pen_write(&title, STYLE_PLAIN, " who waited, and who held it meanwhile");
    while (waiters < count && !paths[waiters].is_holder)
        waiters++;
    const size_t rows = (size_t)below.height, holders = count - waiters,
                 room = rows - (holders < rows / 2 ? holders : rows / 2),
                 shown = waiters < room ? waiters : room;
    for (size_t line = 0; line < rows; line++) {
        const struct lock_path *path = &paths[line < shown ? line : waiters + line - shown];
        struct pen pen = pen_at(below, (int)line, STYLE_PLAIN);
        struct buffer name = { 0 };
        char time[FORMAT_SIZE];
        locks_name_path(view->profile, path->context, &name);
        pen_printf(&pen, path->is_holder ? STYLE_WARM : STYLE_DIM, " %-6s",
                   path->is_holder ? "held" : "waited");
        pen_printf(&pen, STYLE_PLAIN, " %*s  %s", AMOUNT_WIDTH, format_duration(time, path->time),
                   buffer_text(&name));
        buffer_free(&name);
    }
}

#define PANE(name, long_title, brief, letter, test, ...)                                           \
    static bool name##_is_wanted(struct workspace *workspace)                                      \
    {                                                                                              \
        return test(workspace->original);                                                          \
    }                                                                                              \
    static void *name##_create(const struct pane_type *type, struct workspace *workspace)          \
    {                                                                                              \
        static const struct book_page pages[] = { __VA_ARGS__, { 0 } };                            \
        return book_create(type, pages, workspace);                                                \
    }                                                                                              \
    const struct pane_type name##_pane = { .title = (long_title),                                  \
                                           .short_title = (brief),                                 \
                                           .key = (letter),                                        \
                                           .has_data = name##_is_wanted,                           \
                                           .create = name##_create,                                \
                                           .show = book_show,                                      \
                                           BOOK_FUNCTIONS }

PANE(memory, "memory", "mem", 'Y', mem_has_data,
     { "allocations", "mem", .draw_details = draw_heap },
     { "high-water mark", "mem-peak", .draw_details = draw_heap }, { "leaks", .view = "leaks" });

PANE(io, "I/O", "I/O", 'I', io_has_data, { "files", "io", .draw_details = draw_sizes },
     { "sites", .view = "io-sites" },
     { "calls", "table", IO_CALLS_TABLE, .first_column = THREAD_COLUMNS },
     { "calls", "table", IO_EVENTS_TABLE, .first_column = THREAD_COLUMNS });

PANE(locks, "locks", "locks", 'X', locks_have_data,
     { "locks", "locks", .draw_details = draw_paths }, { "paths", .view = "lock-paths" },
     { "uncontended", .view = "lock-calls" });

PANE(system, "system", "sys", 'E', hosts_have_data, { "hosts", .view = "hosts" },
     { "processes", "processes", .draw_details = draw_tracks }, { "affinity", .view = "affinity" });
