/* The summary: one page, whose loops and findings lead to the rows behind them. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/memory.h"
#include "db/report/report.h"
#include "db/report/summary_page.h"
#include "viewer/pane.h"

enum { IDLE_STEPS = 40, STEP_NS = 5 * 1000 * 1000 };

struct summary_pane {
    struct workspace *workspace;
    struct view *view;
    bool is_spoilt, is_wanted, has_moved;
    unsigned idle_steps;
    struct summary_page page;
    struct area area;
    size_t cursor, bookmark; /* among the lines that lead somewhere */
    size_t top;
};

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    (void)type;
    struct summary_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = workspace;
    return pane;
}

static void destroy(void *opaque)
{
    struct summary_pane *pane = opaque;
    summary_page_free(&pane->page);
    view_destroy(pane->view);
    free(pane);
}

/* The line of the link with that number; or else the count of lines. */
static size_t line_of(const struct summary_page *page, size_t link)
{
    size_t line = 0;
    while (line < page->count && !(page->lines[line].row && !link--))
        line++;
    return line;
}

static const struct item *item_of(const struct summary_pane *pane, size_t link)
{
    const size_t line = line_of(&pane->page, link);
    return line < pane->page.count ? summary_item(pane->view, pane->page.lines[line].row) : NULL;
}

static size_t count_links(const struct summary_pane *pane)
{
    size_t count = 0;
    while (item_of(pane, count))
        count++;
    return count;
}

/* One who knows where to go is not kept waiting. */
static bool linger(void *opaque)
{
    struct summary_pane *pane = opaque;
    nanosleep(&(struct timespec){ 0, STEP_NS }, NULL);
    return !(pane->is_wanted = ++pane->idle_steps >= IDLE_STEPS);
}

static void place_cursor(struct summary_pane *pane)
{
    const size_t count = count_links(pane);
    for (size_t i = count; !pane->has_moved && i-- > 0;)
        if (item_of(pane, i)->section != SECTION_LOOP && item_of(pane, i)->section != SECTION_LINE)
            pane->cursor = i;
    pane->cursor = pane->cursor < count ? pane->cursor : count - !!count;
    const size_t line = line_of(&pane->page, pane->cursor), height = (size_t)pane->area.height,
                 end = line + 3 < pane->page.count ? line + 3 : pane->page.count;
    pane->top =
        pane->has_moved && end > height && height ? (end - height < line ? end - height : line) : 0;
}

static void draw_lines(const struct summary_pane *pane)
{
    const size_t cursor = line_of(&pane->page, pane->cursor);
    for (size_t i = pane->top; i < pane->page.count && i - pane->top < (size_t)pane->area.height;
         i++) {
        const struct summary_line *line = &pane->page.lines[i];
        struct pen pen =
            pen_at(pane->area, (int)(i - pane->top), i == cursor ? STYLE_CURSOR : STYLE_PLAIN);
        pen_write(&pen, STYLE_PLAIN, i == cursor ? ">" : " ");
        pen_field(&pen, line->row && line->is_strong ? STYLE_HOT : STYLE_DIM, line->lead,
                  SUMMARY_LEAD, CUT_END);
        pen_write(&pen, line->is_strong ? STYLE_STRONG : STYLE_PLAIN, line->text);
    }
}

static void draw(void *opaque, struct area area)
{
    struct summary_pane *pane = opaque;
    struct workspace *workspace = pane->workspace;
    workspace_hint(
        workspace,
        "Enter\topen\t1\ttop-down\t4\ttimeline\t5\tloops\tx\texplain\ti\tabout\tw\twrite");
    pane->area = area;
    summary_page_free(&pane->page);
    if (!pane->is_wanted && summary_is_slow(workspace->profile)) {
        const struct overview *overview = profile_overview(workspace->profile);
        pane_draw_excuse(area, *overview->command ? overview->command : overview->origin,
                         "The summary of this large run is on its way; Tab opens the next pane.");
        workspace_put_off(workspace, linger, pane);
        return;
    }
    if (!pane->view || pane->is_spoilt || pane->view->profile != workspace->profile) {
        view_destroy(pane->view);
        pane->view = view_create_with(&summary_view, workspace->profile,
                                      &(struct view_options){ .lens = &workspace->lens });
        pane->is_spoilt = false;
    }
    const size_t usual = 21;
    summary_page_create(&pane->page, pane->view, area.width > 1 ? (unsigned)area.width - 1 : 1,
                        (size_t)area.height > usual ? (size_t)area.height : usual);
    place_cursor(pane);
    draw_lines(pane);
}

static void follow(struct summary_pane *pane, const struct item *item)
{
    static const struct {
        const char *start; /* of a view's name */
        const struct pane_type *pane;
    } homes[] = {
        { "loops", &lists_pane },    { "balance", &balance_pane }, { "mpi", &mpi_pane },
        { "omp", &openmp_pane },     { "io", &io_pane },           { "locks", &locks_pane },
        { "mem", &memory_pane },     { "affinity", &system_pane }, { "processes", &system_pane },
        { "threads", &tables_pane }, { "stacks", &stacks_pane },   { "", &top_down_pane }
    };
    size_t i = 0;
    while (strncmp(item->view, homes[i].start, strlen(homes[i].start)) != 0)
        i++;
    pane->workspace->metric = item->metric;
    workspace_go(pane->workspace, homes[i].pane,
                 item->subject.scope || item->subject.thread_plus_one);
    pane->workspace->destination_view = view_type_named(item->view);
}

static void act(void *opaque, enum action action)
{
    struct summary_pane *pane = opaque;
    const long count = (long)count_links(pane),
               to = (long)pane->cursor + action_rows(action, count, count);
    if (action == ACT_ENTER && count)
        follow(pane, item_of(pane, pane->cursor));
    else if (action == ACT_BACK)
        workspace_go_back(pane->workspace);
    pane->has_moved |= count > 0;
    pane->cursor = to < 0 ? 0 : (size_t)to;
}

static void click(void *opaque, struct mouse mouse)
{
    struct summary_pane *pane = opaque;
    if (mouse.action >= MOUSE_WHEEL_UP)
        act(pane, mouse.action == MOUSE_WHEEL_UP ? ACT_UP : ACT_DOWN);
    for (size_t i = 0; mouse.action == MOUSE_PRESS && item_of(pane, i); i++) {
        if ((long)line_of(&pane->page, i) - (long)pane->top != mouse.y - pane->area.y)
            continue;
        const bool was_there = i == pane->cursor;
        pane->cursor = i;
        act(pane, was_there ? ACT_ENTER : ACT_NONE);
    }
}

static void abandon(void *opaque)
{
    struct summary_pane *pane = opaque;
    summary_page_free(&pane->page);
    pane->is_spoilt = true;
}

static bool search(void *opaque, const struct pattern *pattern, int direction)
{
    struct summary_pane *pane = opaque;
    for (size_t step = 0, count = count_links(pane); step < count; step++) {
        const size_t link = search_order(pane->cursor, count, direction, step);
        if (pattern_matches(pattern, pane->page.lines[line_of(&pane->page, link)].text)) {
            pane->cursor = link;
            return pane->has_moved = true;
        }
    }
    return false;
}

static void bookmark(void *opaque, bool returns)
{
    struct summary_pane *pane = opaque;
    pane->cursor = pane->bookmark = returns ? pane->bookmark : pane->cursor;
}

static struct subject subject(void *opaque)
{
    const struct summary_pane *pane = opaque;
    return item_of(pane, pane->cursor) ? item_of(pane, pane->cursor)->subject
                                       : (struct subject){ 0 };
}

static bool show(void *opaque, const struct subject *wanted)
{
    struct summary_pane *pane = opaque;
    for (size_t i = 0; wanted->function && item_of(pane, i); i++) {
        if (item_of(pane, i)->subject.function == wanted->function) {
            pane->cursor = i;
            return pane->has_moved = true;
        }
    }
    return false;
}

static void explain(void *opaque, struct buffer *out, unsigned width)
{
    const struct summary_pane *pane = opaque;
    explain_summary(out, item_of(pane, pane->cursor), width);
}

static void describe(void *pane, struct request *request, struct lens *lens)
{
    (void)pane, (void)lens;
    request->type = &summary_view;
}

const struct pane_type summary_pane = {
    .title = "summary",
    .short_title = "sum",
    .keys = KEYS_SUMMARY,
    .key = '0',
    .create = create,
    .destroy = destroy,
    .draw = draw,
    .act = act,
    .click = click,
    .abandon = abandon,
    .search = search,
    .bookmark = bookmark,
    .subject = subject,
    .show = show,
    .explain = explain,
    .describe = describe,
};
