/* Draws the titles and the numbers of a profile pane's columns. */
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/compare/comparison.h"
#include "db/query/format.h"
#include "db/query/spread.h"
#include "viewer/panes/columns.h"

/* What stands above a column's title, and above its neighbours' if they have the same. */
static void put_heading(const struct columns *columns, const struct column *column,
                        struct buffer *out)
{
    const struct view *view = columns->view;
    char title[FORMAT_SIZE];
    if (comparison_of(view->profile) && !column->statistic && column->value.key != SORT_DERIVED)
        buffer_printf(out, "%s", change_title(title, comparison_of(view->profile), column->value));
    else if (column->statistic)
        buffer_printf(out, "%s, over %u %ss", cost_name(view->sort.cost),
                      (unsigned)profile_population(view->profile)->count,
                      members_unit(view->profile));
    else
        buffer_printf(out, "%s",
                      column->value.key != SORT_DERIVED
                          ? columns_metric(columns, columns_sort_of(columns, column).metric)->name
                          : view->derived[column->value.index].short_name);
}

static void draw_headings(const struct columns *columns, struct pen *pen)
{
    size_t unseen = 0;
    int width = 0;
    for (const struct column *column = columns->all, *end = column + columns->count; column < end;
         column++) {
        width += column->is_shown ? column->width : 0;
        unseen +=
            !column->is_shown && !column->is_hidden && (!column->statistic || columns->shows_stats);
        if (width && (column->statistic ? column + 1 == end : column->value.cost == EXCLUSIVE)) {
            struct buffer heading = { 0 };
            put_heading(columns, column, &heading);
            pen_write(pen, STYLE_PLAIN, " ");
            const bool is_told =
                columns->shows_stats && !column->statistic && column->value.key != SORT_DERIVED &&
                columns_sort_of(columns, column).metric == columns->view->sort.metric &&
                (int)heading.size >= width; /* beside the titles */
            pen_field(pen, STYLE_STRONG, is_told ? "" : buffer_text(&heading), 1 - width, CUT_END);
            buffer_free(&heading);
            width = 0;
        }
    }
    pen_field(pen, STYLE_PLAIN, "", columns->shows_bar * COLUMNS_BAR_WIDTH, CUT_END);
    if (unseen && pen_room(pen) >= 20)
        pen_printf(pen, STYLE_DIM, "  %zu more (s, C)", unseen);
}

struct pen columns_draw_titles(const struct columns *columns, struct area *area)
{
    static const char *const costs[][2] = { { "incl", "inclusive" }, { "excl", "exclusive" } };
    const struct view *view = columns->view;
    const char *arrow = draw_glyph(view->sort.ascending ? GLYPH_UP : GLYPH_DOWN);
    const bool is_one = columns->count <= 3 + STATISTIC_COUNT && !columns->shows_stats;
    struct pen headings = pen_at(area_take_top(area, !is_one), 0, STYLE_PLAIN);
    struct pen pen = pen_at(area_take_top(area, 1), 0, STYLE_PLAIN);
    draw_headings(columns, &headings);
    for (const struct column *column = columns->all; column < columns->all + columns->count;
         column++) {
        const bool is_sorted = columns_is_sorted_by(columns, column);
        char *title = memory_printf("%s%s", is_sorted ? arrow : "",
                                    column->statistic ? column->statistic->title
                                    : sort_is_of_body(column->value)
                                        ? "body"
                                        : costs[column->value.cost][column->width > DERIVED_WIDTH]);
        if (column->is_shown)
            pen_field(&pen, is_sorted ? STYLE_STRONG : STYLE_DIM, title, -column->width, CUT_END);
        free(title);
    }
    pen_field(&pen, STYLE_PLAIN, "", columns->shows_bar * COLUMNS_BAR_WIDTH, CUT_END);
    if (view->sort.key == SORT_NAME)
        pen_printf(&pen, STYLE_STRONG, "  %sname", arrow);
    const struct comparison *comparison = comparison_of(view->profile);
    if (comparison)
        pen_printf(&pen, STYLE_STRONG, "  %s",
                   comparison->kinds[view->sort.metric / comparison->run_count]);
    else if (is_one || columns->shows_stats)
        pen_printf(&pen, STYLE_STRONG, "  %s", columns_metric(columns, view->sort.metric)->name);
    return pen;
}

static void draw_cost(const struct columns *columns, struct pen *pen, const struct row *row,
                      struct sort sort)
{
    const uint64_t value = view_value(columns->view, row, sort).number;
    const uint64_t total = profile_total(columns->view->profile, sort.metric);
    const enum style heat = draw_heat(value, total);
    char amount[FORMAT_SIZE] = "", percent[FORMAT_SIZE] = "";
    if (value) {
        format_amount(amount, columns_metric(columns, sort.metric), value);
        format_percent(percent, value, total);
    }
    if (columns->shows_amounts)
        pen_field(pen, heat == STYLE_DIM || !columns->shows_percent ? heat : STYLE_PLAIN, amount,
                  -AMOUNT_WIDTH - 1, CUT_END);
    if (columns->shows_percent)
        pen_field(pen, heat, percent, -PERCENT_WIDTH - 1, CUT_END);
}

static void draw_other(const struct columns *columns, struct pen *pen, const struct row *row,
                       const struct column *column)
{
    struct view *view = columns->view;
    const struct spread *spread = column->statistic ? spread_of(view, row) : NULL;
    enum style style = column->kind == COLUMN_VALUE ? STYLE_PLAIN : STYLE_DIM;
    struct buffer text = { 0 };
    if (column->kind == COLUMN_VALUE && (!spread || spread->max)) {
        char number[FORMAT_SIZE];
        const struct cell cell = view_value(view, row, column->value);
        buffer_printf(&text, "%s", format_cell(number, &cell));
        if (cell.type == CELL_SHARE && cell.real >= 0.1)
            style = cell.real >= 0.25 ? STYLE_HOT : STYLE_WARM;
    } else if (spread && column->kind == COLUMN_CHART) {
        style = STYLE_LOOP;
        for (uint32_t i = 0; i < spread->bar_count; i++)
            buffer_printf(&text, "%s", format_bar(spread->bars[i]));
    } else if (spread && spread->max) {
        members_name(view->profile, column->kind == COLUMN_MIN_AT ? spread->min_at : spread->max_at,
                     &text);
    }
    pen_field(pen, style, buffer_text(&text), -column->width, CUT_END);
    buffer_free(&text);
}

static void draw_change(const struct columns *columns, struct pen *pen, const struct row *row,
                        struct sort sort)
{
    char text[FORMAT_SIZE];
    const enum verdict verdict = change_in(columns->view, row, sort).verdict;
    pen_field(pen,
              verdict <= VERDICT_NOISE                            ? STYLE_DIM
              : verdict == VERDICT_MORE || verdict == VERDICT_NEW ? STYLE_HOT
                                                                  : STYLE_LOOP,
              change_format(text, columns->view, row, sort), -CHANGE_WIDTH, CUT_END);
}

void columns_draw_row(const struct columns *columns, struct pen *pen, const struct row *row)
{
    for (const struct column *column = columns->all; column < columns->all + columns->count;
         column++) {
        if (column->is_shown && sort_key_compares(column->value.key))
            draw_change(columns, pen, row, column->value);
        else if (column->is_shown && !column->statistic && column->value.key != SORT_DERIVED)
            draw_cost(columns, pen, row, columns_sort_of(columns, column));
        else if (column->is_shown)
            draw_other(columns, pen, row, column);
    }
    if (columns->shows_bar) {
        const struct sort *sort = &columns->view->sort;
        const uint64_t value =
            sort_key_compares(sort->key)
                ? change_in(columns->view, row, *sort).size
                : view_value(columns->view, row, comparison_cost(*sort, sort->metric)).number;
        const uint64_t total = profile_total(columns->view->profile, sort->metric);
        pen_write(pen, STYLE_PLAIN, " ");
        pen_bar(pen, STYLE_TINT, total ? (double)value / (double)total : 0, COLUMNS_BAR_WIDTH - 1);
    }
}
