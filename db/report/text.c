/* A view as text that fits the terminal. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"
#include "db/report/report.h"

enum {
    VALUE_WIDTH = AMOUNT_WIDTH + 1 + PERCENT_WIDTH + 2,
    LEAST_NAME_WIDTH = 34,
    LEAST_WIDTH = 2 * VALUE_WIDTH + 12,
    LEAST_LIST_ROWS = 10,
    WIDEST_CELL = 24,
};

struct page {
    struct buffer *out;
    struct view *view;
    unsigned width;
    uint32_t metric_count; /* shown; the sorted one comes first */
    struct row **rows;
    size_t row_count, row_capacity;
    bool left_out;
    uint32_t deepest;
    size_t ratio_count; /* shown, for the cost that is sorted by */
};

static uint32_t shown_metric(const struct page *page, uint32_t position)
{
    const uint32_t sorted = page->view->sort.metric;
    return !position ? sorted : position - (position <= sorted);
}

static void put_fitted(struct buffer *out, const char *text, size_t width, bool to_the_right)
{
    const size_t used = text_width(text) < width ? text_width(text) : width;
    buffer_printf(out, "%*s", to_the_right ? (int)(width - used) : 0, "");
    const size_t drawn = text_fit(out, text, width, CUT_MIDDLE);
    buffer_printf(out, "%*s", (int)((to_the_right ? used : width) - drawn), "");
}

static void end_line(struct buffer *out)
{
    while (out->size && out->bytes[out->size - 1] == ' ')
        out->size--;
    buffer_printf(out, "\n");
}

static void choose_rows(struct page *page, double least_percent)
{
    struct view *view = page->view;
    const double least = (double)view_weight(view, view->root) * least_percent / 100;
    const bool is_list = view->type->shape == SHAPE_LIST;
    struct walk walk = walk_start(view, view->root);
    for (struct row *row; (row = walk_next(&walk));) {
        const uint64_t weight = view_weight(view, row);
        if ((double)weight < least && !(is_list && weight && page->row_count <= LEAST_LIST_ROWS)) {
            page->left_out = true;
            continue;
        }
        page->rows = memory_grow(page->rows, &page->row_capacity, page->row_count + 1, sizeof row);
        page->rows[page->row_count++] = row;
        page->deepest = row->depth > page->deepest ? row->depth : page->deepest;
        walk_descend(&walk, row);
    }
    walk_end(&walk);
}

static void put_titles(struct page *page)
{
    const struct metric *metrics = profile_overview(page->view->profile)->metrics;
    for (uint32_t i = 0; i < page->metric_count; i++) {
        put_fitted(page->out, metrics[shown_metric(page, i)].name, 2 * VALUE_WIDTH - 2, true);
        buffer_printf(page->out, "  ");
    }
    for (size_t i = 0; i < page->ratio_count; i++)
        put_fitted(page->out, page->view->ratios[i].short_name, RATIO_WIDTH, false);
    end_line(page->out);
    for (uint32_t i = 0; i < page->metric_count; i++)
        buffer_printf(page->out, "%*s  %*s  ", VALUE_WIDTH - 2, "inclusive", VALUE_WIDTH - 2,
                      "exclusive");
    for (size_t i = 0; i < page->ratio_count; i++)
        put_fitted(page->out, page->view->sort.cost == INCLUSIVE ? "incl" : "excl", RATIO_WIDTH,
                   false);
    buffer_printf(page->out, "%s\n", page->view->type->name);
}

static void put_value(struct page *page, uint32_t metric, uint64_t value)
{
    struct profile *profile = page->view->profile;
    char amount[FORMAT_SIZE] = "", percent[FORMAT_SIZE] = "";
    if (value) {
        format_amount(amount, &profile_overview(profile)->metrics[metric], value);
        format_percent(percent, value, profile_total(profile, metric));
    }
    buffer_printf(page->out, "%*s %*s  ", AMOUNT_WIDTH, amount, PERCENT_WIDTH, percent);
}

/* Deep trees step by one column, and beyond half of the room a number says how deep a row is. */
static size_t put_indent(const struct page *page, uint32_t depth, size_t room)
{
    const size_t most = room / 2, before = page->out->size;
    const size_t wanted = depth * (2 * (size_t)page->deepest <= most ? 2 : 1);
    if (wanted <= most)
        buffer_printf(page->out, "%*s", (int)wanted, "");
    else
        buffer_printf(page->out, "%*" PRIu32 "> ", (int)most - 1, depth);
    return page->out->size - before < room ? page->out->size - before : room;
}

static void put_code_row(struct page *page, const struct row *row)
{
    for (uint32_t i = 0; i < page->metric_count; i++) {
        const uint32_t metric = shown_metric(page, i);
        put_value(page, metric, row->values[value_index(metric, INCLUSIVE)]);
        put_value(page, metric, row->values[value_index(metric, EXCLUSIVE)]);
    }
    for (size_t i = 0; i < page->ratio_count; i++) {
        char text[FORMAT_SIZE];
        const struct cell ratio = view_ratio(page->view, row, i, page->view->sort.cost);
        put_fitted(page->out, format_cell(text, &ratio), RATIO_WIDTH, false);
    }
    size_t room =
        page->width - page->metric_count * 2 * VALUE_WIDTH - page->ratio_count * RATIO_WIDTH;
    if (page->view->type->shape == SHAPE_TREE)
        room -= put_indent(page, row->depth, room);
    if (page->view->type->shows_callers && row->depth > 1 && room > 3) {
        buffer_printf(page->out, "<- ");
        room -= 3;
    }
    format_row(page->view, row, room, page->out, page->out);
    end_line(page->out);
}

static void put_code(struct page *page, double least_percent)
{
    const size_t metrics = profile_overview(page->view->profile)->metric_count;
    page->metric_count = 1;
    page->ratio_count =
        ratios_fitting(page->view->ratio_count, (long)page->width - 2 * VALUE_WIDTH);
    while (page->metric_count < metrics && (page->metric_count + 1) * 2 * VALUE_WIDTH +
                                                   page->ratio_count * RATIO_WIDTH +
                                                   LEAST_NAME_WIDTH <=
                                               page->width)
        page->metric_count++;
    choose_rows(page, least_percent);
    put_titles(page);
    for (size_t i = page->view->type->shape == SHAPE_LIST; i < page->row_count; i++)
        put_code_row(page, page->rows[i]);
    struct buffer remarks = { 0 };
    if (page->row_count == 1 && !page->left_out && page->view->type->shape == SHAPE_LIST)
        buffer_printf(&remarks, "This profile has none. ");
    if (page->left_out)
        buffer_printf(&remarks, "Further rows are under %g%%; --min-percent 0 shows all. ",
                      least_percent);
    if (page->metric_count < metrics)
        buffer_printf(&remarks, "Not all metrics fit; --metric NAME chooses one. ");
    if (remarks.size) {
        remarks.size--;
        report_paragraph(page->out, "", buffer_text(&remarks), page->width);
    }
    buffer_free(&remarks);
    free(page->rows);
}

static const char *cell_text(struct cell cell, char text[FORMAT_SIZE])
{
    return cell.type == CELL_TEXT ? cell.text : format_cell(text, &cell);
}

static void put_table(struct page *page)
{
    struct view *view = page->view;
    size_t count, used = 0, fitting = 0;
    struct row *const *rows = view_children(view, view->root, &count);
    struct {
        size_t width;
        bool is_text;
    } *columns = memory_new(view->column_count, sizeof *columns);
    char text[FORMAT_SIZE];
    for (; fitting < view->column_count; fitting++) {
        size_t width = text_width(view->columns[fitting]);
        for (size_t i = 0; i < count; i++) {
            const struct cell cell = view_cell(view, rows[i], fitting);
            const size_t needed = text_width(cell_text(cell, text));
            width = needed > width ? needed : width;
            columns[fitting].is_text |= cell.type == CELL_TEXT;
        }
        columns[fitting].width = width < WIDEST_CELL ? width : WIDEST_CELL;
        if ((used += columns[fitting].width + 2) > page->width + 2)
            break;
    }
    for (size_t i = 0; i <= count; i++) {
        for (size_t c = 0; c < fitting; c++) {
            put_fitted(page->out,
                       i ? cell_text(view_cell(view, rows[i - 1], c), text) : view->columns[c],
                       columns[c].width, !columns[c].is_text);
            buffer_printf(page->out, "  ");
        }
        end_line(page->out);
    }
    if (fitting < view->column_count)
        report_paragraph(page->out, "", "Not all columns fit; --format csv has them.", page->width);
    free(columns);
}

void report_text(struct buffer *out, struct view *view, const struct text_layout *layout)
{
    struct page page = { .out = out,
                         .view = view,
                         .width = layout->width > LEAST_WIDTH ? layout->width : LEAST_WIDTH };
    if (*layout->selection)
        report_paragraph(out, "only ", layout->selection, page.width);
    if (view->type == view_type_named("tracks"))
        report_tracks(out, view->profile, page.width);
    else if (view->type->shape == SHAPE_TABLE)
        put_table(&page);
    else
        put_code(&page, layout->least_percent);
    const struct overview *overview = profile_overview(view->profile);
    for (size_t i = 0; i < overview->note_count; i++)
        report_paragraph(out, "note: ", overview->notes[i], page.width);
}
