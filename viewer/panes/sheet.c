#include "viewer/panes/sheet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/format.h"
#include "db/query/subject.h"
#include "db/report/report.h"
#include "viewer/pane.h"

enum { WIDEST_HINT = 16 };

void sheet_free(struct sheet *sheet)
{
    code_free(&sheet->code);
    grid_free(&sheet->grid);
    view_destroy(sheet->view);
    view_destroy(sheet->calls);
}

const struct row *sheet_row(const struct sheet *sheet)
{
    return sheet->list.count ? sheet->rows[sheet->list.cursor] : NULL;
}

static void sort_rows(struct sheet *sheet, struct sort sort)
{
    view_sort(sheet->view, sort);
    sheet->rows = view_children(sheet->view, sheet->view->root, &sheet->list.count);
}

void sheet_show(struct sheet *sheet, struct workspace *workspace, const char *name,
                struct view_options options)
{
    const struct view *old = sheet->view;
    const bool is_same = old && old->type == view_type_named(name) &&
                         old->options.table == options.table &&
                         memcmp(&old->options.pairs, &options.pairs, sizeof options.pairs) == 0;
    if (is_same && !sheet->is_spoilt && old->profile == workspace->profile &&
        old->sort.metric == workspace->metric)
        return;
    options.lens = &workspace->lens;
    struct view *view = view_create_with(view_type_named(name), workspace->profile, &options);
    struct sort sort = is_same && view->column_count == old->column_count ? old->sort : view->sort;
    sort.metric = workspace->metric;
    view_destroy(sheet->view);
    view_destroy(sheet->calls);
    sheet->workspace = workspace;
    sheet->view = view;
    sheet->calls = view_create(view_type_named("top-down"), workspace->profile);
    sheet->is_spoilt = false;
    sheet->grid_width = -1;
    sheet->first_column = is_same ? sheet->first_column : 0;
    sheet->list.cursor = is_same ? sheet->list.cursor : 0;
    sort_rows(sheet, sort);
    scroller_move(&sheet->list, 0);
}

struct subject sheet_subject(struct sheet *sheet)
{
    return sheet_row(sheet) ? subject_of_row(sheet->view, sheet_row(sheet)) : (struct subject){ 0 };
}

/* The innermost line on the row's call path whose source there is. */
static bool visit_source(struct sheet *sheet)
{
    const struct subject event = sheet_subject(sheet);
    struct code_place place = { .path = "", .remark = "" };
    snprintf(sheet->remark, sizeof sheet->remark, "%% of %s (m) ",
             workspace_metric(sheet->workspace)->name);
    const struct source_place own =
        source_place_of(sheet->workspace->profile, event.context, &sheet->workspace->lens);
    if (own.file)
        place = (struct code_place){
            .file = own.file, .line = own.line, .path = own.path, .remark = sheet->remark
        };
    for (const struct row *row = event.context ? NULL : subject_find(sheet->calls, &event);
         row && row->parent && !place.file; row = row->parent) {
        const struct label label = view_label(sheet->calls, row);
        const bool is_own = label.line;
        const uint32_t file = is_own ? label.file_number : label.call_file_number;
        if (file && source_exists(sheet->workspace->profile, file, &sheet->workspace->lens))
            place = (struct code_place){ .file = file,
                                         .line = is_own ? label.line : label.call_line,
                                         .path = is_own ? label.file : label.call_file,
                                         .remark = sheet->remark };
    }
    return code_visit(&sheet->code, sheet->workspace, &place, false);
}

/* The end of the columns that fit whole, since a number that is cut would be wrong. */
static size_t end_column(const struct sheet *sheet)
{
    size_t end = sheet->first_column;
    for (size_t used = 0; end < sheet->view->column_count; end++)
        if ((used += sheet->grid.columns[end].width + GRID_GAP) > (size_t)sheet->titles.width + 1)
            break;
    return end;
}

static void draw_row(struct sheet *sheet, struct pen *pen, const struct row *row)
{
    const struct sort *sort = &sheet->view->sort;
    pen_write(pen, STYLE_PLAIN, pen->forced_style == STYLE_CURSOR ? ">" : " ");
    for (size_t column = sheet->first_column, end = end_column(sheet); column < end; column++) {
        const bool is_sorted = !row && sort->key == SORT_COLUMN && sort->index == column;
        struct buffer text = { 0 };
        grid_cell(&sheet->grid, &text, row, column);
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

static void draw_count(const struct sheet *sheet, struct area *heading)
{
    char count[TEXT_COUNT_SIZE];
    char *text =
        memory_printf("  %s%s row%s ",
                      sheet->first_column || end_column(sheet) < sheet->view->column_count
                          ? "more columns (h l)  "
                          : "",
                      text_count(count, sheet->list.count), text_plural(sheet->list.count));
    struct pen pen = pen_at(*heading, 0, STYLE_PLAIN);
    if (heading->width > 2 * (int)strlen(text)) {
        pen_field(&pen, STYLE_DIM, text, -pen_room(&pen), CUT_END);
        heading->width -= (int)strlen(text);
    }
    free(text);
}

void sheet_hint(struct sheet *sheet, char key, const char *next, const char *enter)
{
    const struct subject subject = sheet_subject(sheet);
    struct buffer hints = { 0 };
    if (next) {
        buffer_printf(&hints, "%c\t", key);
        text_fit(&hints, next, WIDEST_HINT, CUT_END);
        buffer_printf(&hints, "\t");
    }
    if (sheet_row(sheet) && (enter || subject.context))
        buffer_printf(&hints, "Enter\t%s\t", enter ? enter : "call path");
    if (subject.scope)
        buffer_printf(&hints, "v\tsource\t");
    if (sheet_row(sheet))
        buffer_printf(&hints, "s\tsort\tx\texplain\t%s/\tsearch\to\topen in\tw\twrite",
                      subject.thread_plus_one || sheet->view->type == view_type_named("clusters")
                          ? "Space\tselect\t"
                          : "");
    workspace_hint(sheet->workspace, "%s", buffer_text(&hints));
    buffer_free(&hints);
}

void sheet_draw_source(struct sheet *sheet, struct area *area)
{
    if (!sheet->shows_source)
        return;
    struct area below = area_take_bottom(area, area->height * 2 / 5);
    visit_source(sheet);
    code_draw(&sheet->code, &below, false);
    pane_draw_excuse(below, "No source is at hand for this row.", "");
}

void sheet_draw(struct sheet *sheet, struct area *heading, struct area area)
{
    if (sheet->grid_width != area.width) {
        grid_free(&sheet->grid);
        grid_create(&sheet->grid, sheet->view, area.width > 2 ? (size_t)area.width - 2 : 1);
        sheet->grid_width = area.width;
    }
    if (*sheet->view->failure.text) {
        pane_draw_failure(area, &sheet->view->failure);
        return;
    }
    pane_draw_warning(&area, sheet->view->warning);
    if (sheet->view->heading) {
        struct pen pen = pen_at(area_take_top(&area, 1), 0, STYLE_PLAIN);
        pen_printf(&pen, STYLE_STRONG, " %s", sheet->view->heading);
    }
    sheet->titles = area_take_top(&area, 1);
    struct pen titles = pen_at(sheet->titles, 0, STYLE_PLAIN);
    draw_count(sheet, heading);
    draw_row(sheet, &titles, NULL);
    scroller_fit(&sheet->list, area);
    for (size_t i = sheet->list.top; scroller_shows(&sheet->list, i); i++) {
        struct pen pen = scroller_pen(&sheet->list, i);
        draw_row(sheet, &pen, sheet->rows[i]);
    }
    if (!sheet->list.count)
        pane_draw_excuse(area, "There is nothing to list.", "");
}

/* Beyond the last column is the table's own order. */
static void sort_by(struct sheet *sheet, size_t column, bool ascending)
{
    const bool is_own = column >= sheet->view->column_count;
    sort_rows(sheet, (struct sort){ sheet->view->sort.metric, .ascending = ascending,
                                    .key = is_own ? SORT_COST : SORT_COLUMN,
                                    .index = is_own ? 0 : (uint32_t)column });
    sheet->list.cursor = 0;
    if (!is_own && column < sheet->first_column)
        sheet->first_column = column;
    while (!is_own && sheet->first_column < column && end_column(sheet) <= column)
        sheet->first_column++;
    if (is_own)
        workspace_say(sheet->workspace, "In the table's own order%s",
                      ascending ? ", reversed" : "");
    else
        workspace_say(sheet->workspace, "Sorted by %s", sheet->view->columns[column]);
}

static void select_row(struct sheet *sheet)
{
    struct buffer ranks = { 0 }, threads = { 0 }, time = { 0 };
    if (!subject_selection(sheet->view, sheet_row(sheet), &ranks, &threads, &time))
        workspace_say(sheet->workspace, "This row is of no one thread");
    else if (workspace_select(sheet->workspace, buffer_text(&ranks), buffer_text(&threads),
                              buffer_text(&time)))
        workspace_go(sheet->workspace, &top_down_pane, false);
    buffer_free(&ranks);
    buffer_free(&threads);
    buffer_free(&time);
}

/* With a metric that has something there. */
static void go_to_path(struct workspace *workspace, uint32_t context)
{
    const size_t count = profile_overview(workspace->profile)->metric_count;
    for (size_t i = 0;
         i < count && !profile_inclusive(workspace->profile, workspace->metric, context); i++)
        workspace->metric = (uint32_t)((workspace->metric + 1) % count);
    workspace_go(workspace, &top_down_pane, true);
}

void sheet_act(struct sheet *sheet, enum action action)
{
    const struct sort sort = sheet->view->sort;
    const size_t count = sheet->view->column_count,
                 column = sort.key == SORT_COLUMN ? sort.index : count;
    if (action == ACT_SORT || action == ACT_SORT_BACK) {
        sort_by(sheet, search_order(column, count + 1, action == ACT_SORT ? 1 : -1, 0), false);
    } else if (action == ACT_REVERSE) {
        sort_by(sheet, column, !sort.ascending);
    } else if (action == ACT_LEFT) {
        sheet->first_column -= sheet->first_column > 0;
    } else if (action == ACT_RIGHT) {
        sheet->first_column += end_column(sheet) < count && sheet->first_column + 1 < count;
    } else if (action == ACT_SOURCE) {
        sheet->shows_source = !sheet->shows_source;
    } else if (action == ACT_ENTER && sheet_subject(sheet).context) {
        go_to_path(sheet->workspace, sheet_subject(sheet).context);
    } else if (action == ACT_ENTER) {
        sheet->workspace->wants_explanation = sheet_row(sheet);
    } else if (action == ACT_EDIT || action == ACT_SOURCE_DOWN || action == ACT_SOURCE_UP) {
        sheet->shows_source |= action != ACT_EDIT;
        visit_source(sheet);
        code_act(&sheet->code, action);
    } else if (action == ACT_MARK && sheet_row(sheet)) {
        select_row(sheet);
    } else if (action == ACT_BACK) {
        workspace_go_back(sheet->workspace);
    } else {
        scroller_act(&sheet->list, action);
    }
}

void sheet_click(struct sheet *sheet, struct mouse mouse)
{
    const struct sort sort = sheet->view->sort;
    if (mouse.action >= MOUSE_WHEEL_UP)
        scroller_move(&sheet->list, mouse.action == MOUSE_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
    if (mouse.action != MOUSE_PRESS || scroller_click(&sheet->list, mouse))
        return;
    size_t column = sheet->first_column;
    for (size_t x = 0; column < end_column(sheet) &&
                       (x += sheet->grid.columns[column].width + GRID_GAP) <= (size_t)mouse.x;)
        column++;
    if (area_holds(sheet->titles, mouse.y, mouse.x) && column < end_column(sheet))
        sort_by(sheet, column, sort.key == SORT_COLUMN && sort.index == column && !sort.ascending);
}

/* A long table takes seconds to search, so typing on after a miss does not search it again. */
bool sheet_search(struct sheet *sheet, const struct pattern *pattern, int direction)
{
    if (!direction && *sheet->missed && !pattern->is_regex && strstr(pattern->text, sheet->missed))
        return false;
    for (size_t step = 0;
         step < sheet->list.count && progress_step("searching", step, sheet->list.count); step++) {
        const size_t index = search_order(sheet->list.cursor, sheet->list.count, direction, step);
        for (size_t column = 0; column < sheet->view->column_count; column++) {
            char number[FORMAT_SIZE];
            const struct cell cell = view_cell(sheet->view, sheet->rows[index], column);
            if (pattern_matches(pattern,
                                cell.type == CELL_TEXT ? cell.text : format_cell(number, &cell))) {
                sheet->list.cursor = index;
                return true;
            }
        }
    }
    snprintf(sheet->missed, sizeof sheet->missed, "%s", pattern->text);
    return false;
}

void sheet_bookmark(struct sheet *sheet, bool returns)
{
    if (returns)
        sheet->list.cursor = sheet->bookmark;
    else
        *sheet->missed = '\0';
    sheet->bookmark = sheet->list.cursor;
}

bool sheet_find(struct sheet *sheet, const struct subject *wanted)
{
    for (size_t i = 0; i < sheet->list.count && progress_step("searching", i, sheet->list.count);
         i++) {
        if (subject_concerns(sheet->view, sheet->rows[i], wanted)) {
            sheet->list.cursor = i;
            return true;
        }
    }
    return false;
}

void sheet_explain(struct sheet *sheet, struct buffer *out, unsigned width)
{
    if (sheet_row(sheet))
        explain_table_row(out, sheet->view, sheet_row(sheet), width);
}
