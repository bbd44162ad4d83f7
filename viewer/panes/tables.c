/* The pane that shows any table: threads, clusters, those that a source declared, and tracks. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/format.h"
#include "db/query/subject.h"
#include "db/report/grid.h"
#include "db/report/report.h"
#include "viewer/pane.h"
#include "viewer/panes/code.h"

enum { THREADS, CLUSTERS, FIRST_DECLARED };

struct tables_pane {
    struct workspace *workspace;
    const char **names;
    size_t count, declared_count, current;

    struct view *view;
    size_t loaded; /* which table that is, or the count if it is spoilt */
    struct row *const *rows;
    struct scroller list;
    size_t bookmark;
    struct grid grid;
    int grid_width;
    size_t first_column;
    struct area kinds, titles;

    bool shows_source;
    struct view *calls; /* to find an event's source line */
    struct code code;
};

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    (void)type;
    struct tables_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = workspace;
    while (view_table_name(workspace->original, (uint32_t)pane->declared_count))
        pane->declared_count++;
    pane->names = memory_new(FIRST_DECLARED + pane->declared_count + 1, sizeof *pane->names);
    pane->names[pane->count++] = "threads";
    pane->names[pane->count++] = "clusters";
    for (uint32_t i = 0; i < pane->declared_count; i++)
        pane->names[pane->count++] = view_table_name(workspace->original, i);
    if (view_has_tracks(workspace->original))
        pane->names[pane->count++] = "tracks";
    return pane;
}

static void destroy(void *opaque)
{
    struct tables_pane *pane = opaque;
    code_free(&pane->code);
    grid_free(&pane->grid);
    view_destroy(pane->view);
    view_destroy(pane->calls);
    free(pane->names);
    free(pane);
}

static const struct row *row_of(const struct tables_pane *pane)
{
    return pane->list.count ? pane->rows[pane->list.cursor] : NULL;
}

static void sort_rows(struct tables_pane *pane, struct sort sort)
{
    view_sort(pane->view, sort);
    pane->rows = view_children(pane->view, pane->view->root, &pane->list.count);
}

static void load(struct tables_pane *pane)
{
    struct workspace *workspace = pane->workspace;
    const size_t table = pane->current - FIRST_DECLARED;
    const bool is_same = pane->view && pane->loaded == pane->current;
    struct view *view = view_create_with(
        view_type_named(table < pane->declared_count ? "table" : pane->names[pane->current]),
        workspace->profile,
        &(struct view_options){ .lens = &workspace->lens, .table = (uint32_t)table });
    struct sort sort =
        is_same && view->column_count == pane->view->column_count ? pane->view->sort : view->sort;
    sort.metric = workspace->metric;
    view_destroy(pane->view);
    view_destroy(pane->calls);
    pane->view = view;
    pane->calls = view_create(view_type_named("top-down"), workspace->profile);
    pane->loaded = pane->current;
    pane->grid_width = -1;
    pane->first_column = 0;
    pane->list.cursor = is_same ? pane->list.cursor : 0;
    sort_rows(pane, sort);
    scroller_move(&pane->list, 0);
}

static struct subject subject(void *opaque)
{
    struct tables_pane *pane = opaque;
    return row_of(pane) ? subject_of_row(pane->view, row_of(pane)) : (struct subject){ 0 };
}

/* The innermost line on the row's call path whose source there is. */
static bool visit_source(struct tables_pane *pane)
{
    const struct subject event = subject(pane);
    struct code_place place = { .path = "", .remark = "" };
    for (const struct row *row = subject_find(pane->calls, &event);
         row && row->parent && !place.file; row = row->parent) {
        const struct label label = view_label(pane->calls, row);
        const bool is_own = (row->kind == KIND_LINE || !event.context) && label.line;
        const uint32_t file = is_own ? label.file_number : label.call_file_number;
        if (file && source_exists(pane->workspace->profile, file, &pane->workspace->lens))
            place = (struct code_place){ .file = file,
                                         .line = is_own ? label.line : label.call_line,
                                         .path = is_own ? label.file : label.call_file,
                                         .remark = "" };
    }
    return code_visit(&pane->code, pane->workspace, &place, false);
}

/* The end of the columns that fit whole, since a number that is cut would be wrong. */
static size_t end_column(const struct tables_pane *pane)
{
    size_t end = pane->first_column;
    for (size_t used = 0; end < pane->view->column_count; end++)
        if ((used += pane->grid.columns[end].width + GRID_GAP) > (size_t)pane->titles.width + 1)
            break;
    return end;
}

static void draw_row(struct tables_pane *pane, struct pen *pen, const struct row *row)
{
    const struct sort *sort = &pane->view->sort;
    pen_write(pen, STYLE_PLAIN, pen->forced_style == STYLE_CURSOR ? ">" : " ");
    for (size_t column = pane->first_column, end = end_column(pane); column < end; column++) {
        const bool is_sorted = !row && sort->key == SORT_COLUMN && sort->index == column;
        struct buffer text = { 0 };
        grid_cell(&pane->grid, &text, row, column);
        pen_write(pen,
                  row         ? STYLE_PLAIN
                  : is_sorted ? STYLE_STRONG
                              : STYLE_DIM,
                  buffer_text(&text));
        pen_field(pen, STYLE_STRONG,
                  is_sorted ? draw_glyph(sort->ascending ? GLYPH_UP : GLYPH_DOWN) : "", GRID_GAP,
                  CUT_END);
        buffer_free(&text);
    }
}

static void draw_heading(struct tables_pane *pane, struct area *area)
{
    pane->kinds = area_take_top(area, 1);
    pane->titles = area_take_top(area, 1);
    char count[TEXT_COUNT_SIZE];
    char *text = memory_printf("%s%s row%s ",
                               pane->first_column || end_column(pane) < pane->view->column_count
                                   ? "more columns (h l)  "
                                   : "",
                               text_count(count, pane->list.count), text_plural(pane->list.count));
    struct pen pen = pen_at(pane->kinds, 0, STYLE_PLAIN),
               titles = pen_at(pane->titles, 0, STYLE_PLAIN);
    if (pane->kinds.width > 2 * (int)strlen(text)) {
        pen_field(&pen, STYLE_DIM, text, -pen_room(&pen), CUT_END);
        pane->kinds.width -= (int)strlen(text);
    }
    pane_draw_kinds(pane->kinds, pane->names, pane->count, pane->current, -1);
    draw_row(pane, &titles, NULL);
    free(text);
}

static void draw(void *opaque, struct area area)
{
    struct tables_pane *pane = opaque;
    struct workspace *workspace = pane->workspace;
    if (!pane->view || pane->loaded != pane->current || pane->view->profile != workspace->profile ||
        pane->view->sort.metric != workspace->metric)
        load(pane);
    if (pane->grid_width != area.width) {
        grid_free(&pane->grid);
        grid_create(&pane->grid, pane->view, area.width > 2 ? (size_t)area.width - 2 : 1);
        pane->grid_width = area.width;
    }
    workspace->hints =
        "9\tnext table\tEnter\tdetails\ts\tsort\tSpace\tselect\to\topen in\tv\tsource";
    if (pane->shows_source) {
        struct area below = area_take_bottom(&area, area.height * 2 / 5);
        visit_source(pane);
        code_draw(&pane->code, &below, false);
        pane_draw_excuse(below, "No source is at hand for this row.", "");
    }
    pane_draw_warning(&area, pane->view->warning);
    draw_heading(pane, &area);
    scroller_fit(&pane->list, area);
    for (size_t i = pane->list.top; scroller_shows(&pane->list, i); i++) {
        struct pen pen = scroller_pen(&pane->list, i);
        draw_row(pane, &pen, pane->rows[i]);
    }
    if (!pane->list.count)
        pane_draw_excuse(area, "No row is in the selection.", "");
}

/* Beyond the last column is the table's own order. */
static void sort_by(struct tables_pane *pane, size_t column, bool ascending)
{
    const bool is_own = column >= pane->view->column_count;
    sort_rows(pane, (struct sort){ pane->view->sort.metric, .ascending = ascending && !is_own,
                                   .key = is_own ? SORT_COST : SORT_COLUMN,
                                   .index = is_own ? 0 : (uint32_t)column });
    pane->list.cursor = 0;
    if (!is_own && column < pane->first_column)
        pane->first_column = column;
    while (!is_own && pane->first_column < column && end_column(pane) <= column)
        pane->first_column++;
    workspace_say(pane->workspace, "%s%s", is_own ? "In the table's own order" : "Sorted by ",
                  is_own ? "" : pane->view->columns[column]);
}

static void select_row(struct tables_pane *pane)
{
    struct buffer ranks = { 0 }, threads = { 0 }, time = { 0 };
    if (!subject_selection(pane->view, row_of(pane), &ranks, &threads, &time))
        workspace_say(pane->workspace, "This row is of no one thread");
    else if (workspace_select(pane->workspace, buffer_text(&ranks), buffer_text(&threads),
                              buffer_text(&time)))
        workspace_go(pane->workspace, &top_down_pane, false);
    buffer_free(&ranks);
    buffer_free(&threads);
    buffer_free(&time);
}

static void act(void *opaque, enum action action)
{
    struct tables_pane *pane = opaque;
    const struct sort sort = pane->view->sort;
    const size_t count = pane->view->column_count,
                 column = sort.key == SORT_COLUMN ? sort.index : count;
    if (action == ACT_NEXT_KIND) {
        pane->current = (pane->current + 1) % pane->count;
    } else if (action == ACT_SORT || action == ACT_SORT_BACK) {
        sort_by(pane, search_order(column, count + 1, action == ACT_SORT ? 1 : -1, 0), false);
    } else if (action == ACT_REVERSE) {
        sort_by(pane, column % count, !sort.ascending);
    } else if (action == ACT_LEFT) {
        pane->first_column -= pane->first_column > 0;
    } else if (action == ACT_RIGHT) {
        pane->first_column += end_column(pane) < count && pane->first_column + 1 < count;
    } else if (action == ACT_SOURCE) {
        pane->shows_source = !pane->shows_source;
    } else if (action == ACT_EDIT) {
        visit_source(pane);
        code_act(&pane->code, action);
    } else if (action == ACT_MARK && row_of(pane)) {
        select_row(pane);
    } else if (action == ACT_BACK) {
        workspace_go_back(pane->workspace);
    } else {
        scroller_act(&pane->list, action);
    }
}

static void click(void *opaque, struct mouse mouse)
{
    struct tables_pane *pane = opaque;
    const struct sort sort = pane->view->sort;
    if (mouse.action >= MOUSE_WHEEL_UP)
        scroller_move(&pane->list, mouse.action == MOUSE_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
    if (mouse.action != MOUSE_PRESS || scroller_click(&pane->list, mouse))
        return;
    if (area_holds(pane->kinds, mouse.y, mouse.x)) {
        const size_t kind =
            pane_draw_kinds(pane->kinds, pane->names, pane->count, pane->current, mouse.x);
        pane->current = kind < pane->count ? kind : pane->current;
    }
    size_t column = pane->first_column;
    for (size_t x = 0; column < end_column(pane) &&
                       (x += pane->grid.columns[column].width + GRID_GAP) <= (size_t)mouse.x;)
        column++;
    if (area_holds(pane->titles, mouse.y, mouse.x) && column < end_column(pane))
        sort_by(pane, column, sort.key == SORT_COLUMN && sort.index == column && !sort.ascending);
}

static void abandon(void *opaque)
{
    struct tables_pane *pane = opaque;
    pane->loaded = pane->count;
}

static bool search(void *opaque, const struct pattern *pattern, int direction)
{
    struct tables_pane *pane = opaque;
    for (size_t step = 0; step < pane->list.count; step++) {
        const size_t index = search_order(pane->list.cursor, pane->list.count, direction, step);
        for (size_t column = 0; column < pane->view->column_count; column++) {
            char number[FORMAT_SIZE];
            const struct cell cell = view_cell(pane->view, pane->rows[index], column);
            if (pattern_matches(pattern,
                                cell.type == CELL_TEXT ? cell.text : format_cell(number, &cell))) {
                pane->list.cursor = index;
                return true;
            }
        }
    }
    return false;
}

static void bookmark(void *opaque, bool returns)
{
    struct tables_pane *pane = opaque;
    if (returns)
        pane->list.cursor = pane->bookmark;
    pane->bookmark = pane->list.cursor;
}

static bool find(struct tables_pane *pane, const struct subject *wanted)
{
    for (size_t i = 0; i < pane->list.count; i++) {
        if (subject_concerns(pane->view, pane->rows[i], wanted)) {
            pane->list.cursor = i;
            return true;
        }
    }
    return false;
}

/* Events come before threads, which match anything that has a thread. */
static bool show(void *opaque, const struct subject *wanted)
{
    struct tables_pane *pane = opaque;
    const size_t before = pane->current;
    for (size_t i = 0; i <= pane->declared_count; i++) {
        pane->current = i < pane->declared_count ? FIRST_DECLARED + i : THREADS;
        if (pane->loaded != pane->current)
            load(pane);
        if (find(pane, wanted))
            return true;
    }
    pane->current = before;
    return false;
}

static void explain(void *opaque, struct buffer *out, unsigned width)
{
    struct tables_pane *pane = opaque;
    if (row_of(pane))
        explain_table_row(out, pane->view, row_of(pane), width);
}

static void describe(void *opaque, struct request *request, struct lens *lens)
{
    (void)lens;
    struct tables_pane *pane = opaque;
    request_view(request, pane->view, pane->view->root);
}

const struct pane_type tables_pane = {
    .title = "tables",
    .short_title = "tables",
    .keys = KEYS_TABLE,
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
