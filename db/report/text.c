/* A view as text that fits the terminal. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"
#include "db/query/spread.h"
#include "db/report/grid.h"
#include "db/report/report.h"

#define FURTHER_ROWS "Further rows are under %g%%; --min-percent 0 shows all."

enum {
    VALUE_WIDTH = AMOUNT_WIDTH + 1 + PERCENT_WIDTH + 2,
    LEAST_NAME_WIDTH = 34,
    LEAST_WIDTH = 2 * VALUE_WIDTH + 12,
    STAT_WIDTH = AMOUNT_WIDTH + 2,
    STATS_WIDTH = 4 * STAT_WIDTH + PERCENT_WIDTH + 2,
    LEAST_LIST_ROWS = 10,
    NARROWEST_CELL = 12,
};

struct page {
    struct buffer *out;
    struct view *view;
    unsigned width;
    uint32_t metric_count; /* shown; the sorted one comes first */
    struct row **rows;
    size_t row_count, row_capacity;
    bool left_out, is_pruned;
    uint32_t deepest;
    bool has_stats, has_one_metric;
    bool has_body; /* of loops, in place of the sorted metric's exclusive cost */
    size_t name_width, at_width;
    size_t derived_count; /* shown, for the cost that is sorted by */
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
    const double least = (double)view_weight(view, view->top) * least_percent / 100;
    const bool is_list = view->type->shape == SHAPE_LIST;
    struct walk walk = walk_start(view, view->top);
    for (struct row *row; (row = walk_next(&walk));) {
        const uint64_t weight = page->has_body && row->parent
                                    ? view_value(view, row, view->sort).number
                                    : view_weight(view, row);
        /* A loop that costs much through its calls matters too. */
        const uint64_t with_calls =
            page->has_body ? row->values[value_index(view->sort.metric, INCLUSIVE)] : weight;
        if ((double)with_calls < least && !view->type->needs_function &&
            !(is_list && weight && page->row_count <= LEAST_LIST_ROWS)) {
            page->left_out = true;
            continue;
        }
        page->rows = memory_grow(page->rows, &page->row_capacity, page->row_count + 1, sizeof row);
        page->rows[page->row_count++] = row;
        page->deepest = row->level > page->deepest ? row->level : page->deepest;
        if (report_omits_depth(view, row->level + 1))
            page->is_pruned |= row->has_children;
        else
            walk_descend(&walk, row);
    }
    walk_end(&walk);
}

/* The one that is sorted by comes first. */
static uint32_t shown_derived(const struct page *page, uint32_t position)
{
    const uint32_t sorted = page->view->sort.key == SORT_DERIVED ? page->view->sort.index : 0;
    return !position ? sorted : position - (position <= sorted);
}

static void put_titles(struct page *page)
{
    const struct view *view = page->view;
    const struct metric *metrics = profile_overview(view->profile)->metrics;
    const char *cost = cost_name(view->sort.cost);
    const uint32_t members = page->has_stats ? profile_population(view->profile)->count : 0;
    char *title =
        memory_printf("%s %s over %" PRIu32 " %s%s", cost, metrics[view->sort.metric].name, members,
                      page->has_stats ? members_unit(view->profile) : "", text_plural(members));

    for (uint32_t i = 0; i < page->metric_count; i++) {
        put_fitted(page->out, metrics[shown_metric(page, i)].name, 2 * VALUE_WIDTH - 2, true);
        buffer_printf(page->out, "  ");
    }
    for (uint32_t i = 0; i < page->derived_count; i++) {
        put_fitted(page->out, view->derived[shown_derived(page, i)].short_name, DERIVED_WIDTH - 1,
                   false);
        buffer_printf(page->out, " ");
    }
    if (page->has_stats)
        put_fitted(page->out, title, STATS_WIDTH + page->at_width + page->name_width, false);
    end_line(page->out);

    for (uint32_t i = 0; i < page->metric_count; i++)
        buffer_printf(page->out, "%*s  %*s  ", VALUE_WIDTH - 2, "inclusive", VALUE_WIDTH - 2,
                      page->has_body && !i ? "body" : "exclusive");
    for (size_t i = 0; i < page->derived_count; i++)
        buffer_printf(page->out, "%-*.4s", DERIVED_WIDTH, cost);
    if (page->has_stats)
        buffer_printf(page->out, "%7s  %7s  %7s %-*s %6s  %7s  ", "min", "mean", "max",
                      (int)page->at_width, "at", "imbal.", "lost");
    buffer_printf(page->out, "%s\n", view->type->name);
    free(title);
}

static void put_stats(struct page *page, const struct row *row)
{
    for (enum sort_key key = SORT_MIN; key <= SORT_LOST; key++) {
        char text[FORMAT_SIZE];
        const struct cell cell = view_value(page->view, row, (struct sort){ .key = key });
        buffer_printf(page->out, "%*s ", key == SORT_IMBALANCE ? PERCENT_WIDTH : AMOUNT_WIDTH,
                      format_cell(text, &cell));
        struct buffer name = { 0 };
        if (spread_of(page->view, row)->max)
            members_name(page->view->profile, spread_of(page->view, row)->max_at, &name);
        if (key == SORT_MAX)
            put_fitted(page->out, buffer_text(&name), page->at_width, false);
        buffer_printf(page->out, " ");
        buffer_free(&name);
    }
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
        put_value(page, metric,
                  page->has_body && !i ? view_value(page->view, row, page->view->sort).number
                                       : row->values[value_index(metric, EXCLUSIVE)]);
    }
    for (uint32_t i = 0; i < page->derived_count; i++) {
        char text[FORMAT_SIZE];
        const struct cell cell = view_value(page->view, row,
                                            (struct sort){ .cost = page->view->sort.cost,
                                                           .key = SORT_DERIVED,
                                                           .index = shown_derived(page, i) });
        put_fitted(page->out, format_cell(text, &cell), DERIVED_WIDTH, false);
    }
    if (page->has_stats)
        put_stats(page, row);
    size_t room = page->name_width;
    if (page->view->type->shape == SHAPE_TREE)
        room -= put_indent(page, row->level, room);
    if (page->view->type->needs_function) {
        buffer_printf(page->out, "%s", row->group == 1 ? "" : row->group ? "  -> " : "  <- ");
        room -= row->group == 1 ? 0 : 5;
    }
    if (page->view->type->shows_callers && row->depth > 1 && room > 3) {
        buffer_printf(page->out, "<- ");
        room -= 3;
    }
    format_row(page->view, row, room, page->out, page->out);
    end_line(page->out);
}

/* Statistics come first, then what is derived, then further metrics. */
static void choose_columns(struct page *page)
{
    const struct view *view = page->view;
    long room = (long)page->width - LEAST_NAME_WIDTH;
    page->has_stats = view->options.with_stats;
    page->has_body = view->sort.key == SORT_BODY;
    page->at_width = page->has_stats && members_widest_name(view->profile) > 2
                         ? members_widest_name(view->profile)
                         : 2;
    room -= page->has_stats * (STATS_WIDTH + (long)page->at_width);
    page->metric_count = !page->has_stats || (room >= 2 * VALUE_WIDTH && !view->type->has_stats);
    room -= 2 * VALUE_WIDTH * (long)page->metric_count;
    for (; page->derived_count < view->derived_count &&
           (room >= DERIVED_WIDTH || !page->derived_count);
         page->derived_count++)
        room -= DERIVED_WIDTH;
    for (; !page->has_stats && !page->has_one_metric &&
           page->metric_count < profile_overview(view->profile)->metric_count &&
           room >= 2 * VALUE_WIDTH;
         page->metric_count++)
        room -= 2 * VALUE_WIDTH;
    page->name_width = room + LEAST_NAME_WIDTH > NARROWEST_CELL ? (size_t)(room + LEAST_NAME_WIDTH)
                                                                : NARROWEST_CELL;
}

static void put_code(struct page *page, double least_percent)
{
    const size_t metrics = profile_overview(page->view->profile)->metric_count;
    choose_columns(page);
    choose_rows(page, least_percent);
    put_titles(page);
    for (size_t i = page->view->type->shape == SHAPE_LIST && page->view->top == page->view->root;
         i < page->row_count; i++)
        put_code_row(page, page->rows[i]);
    struct buffer remarks = { 0 };
    if (page->row_count == 1 && !page->left_out && !page->rows[0]->parent &&
        page->view->type->shape == SHAPE_LIST)
        buffer_printf(&remarks, "This profile has none. ");
    if (page->left_out)
        buffer_printf(&remarks, FURTHER_ROWS " ", least_percent);
    if (page->is_pruned)
        buffer_printf(&remarks, DEEPER_ROWS " ");
    if (page->derived_count < page->view->derived_count)
        buffer_printf(&remarks, "Not all derived metrics fit; --sort NAME chooses one. ");
    if (page->metric_count < metrics && metrics > 1 && !page->has_one_metric)
        buffer_printf(&remarks, "Not all metrics fit; --metric NAME chooses one. ");
    if (remarks.size) {
        remarks.size--;
        report_paragraph(page->out, "", buffer_text(&remarks), page->width);
    }
    buffer_free(&remarks);
    free(page->rows);
}

static void put_table(struct page *page, double least_percent)
{
    struct view *view = page->view;
    size_t count;
    struct row *const *rows = view_children(view, view->root, &count);
    struct grid grid;
    grid_create(&grid, view, page->width);
    if (view->heading)
        report_paragraph(page->out, "", view->heading, page->width);
    const double least = view->type->inclusive_from_depth
                             ? (double)view_weight(view, view->root) * least_percent / 100
                             : 0;
    for (size_t i = 0; i <= count; i++) {
        if (i && report_omits_row(view, rows[i - 1])) {
            page->is_pruned = true;
            continue;
        }
        if (i && (double)view_weight(view, rows[i - 1]) < least) {
            page->left_out = true;
            continue;
        }
        for (size_t c = 0; c < grid.fitting; c++) {
            grid_cell(&grid, page->out, i ? rows[i - 1] : NULL, c);
            buffer_printf(page->out, "  ");
        }
        end_line(page->out);
    }
    if (page->left_out)
        buffer_printf(page->out, FURTHER_ROWS "\n", least_percent);
    if (page->is_pruned)
        buffer_printf(page->out, DEEPER_ROWS "\n");
    if (grid.fitting < view->column_count)
        report_paragraph(page->out, "", "Not all columns fit; --format csv has them.", page->width);
    grid_free(&grid);
}

void report_text(struct buffer *out, struct view *view, const struct text_layout *layout)
{
    struct page page = { .out = out,
                         .view = view,
                         .has_one_metric = layout->has_one_metric,
                         .width = layout->width > LEAST_WIDTH ? layout->width : LEAST_WIDTH };
    if (*layout->selection)
        report_paragraph(out, "with ", layout->selection, page.width);
    if (view->type == view_type_named("summary")) {
        report_summary(out, view, layout);
        return;
    }
    if (view->type == view_type_named("tracks"))
        report_tracks(out, view->profile, page.width);
    else if (view->type == view_type_named("omp"))
        report_hot_regions(out, view);
    else if (view->type->shape == SHAPE_TABLE)
        put_table(&page, layout->least_percent);
    else if (comparison_of(view->profile))
        report_changes(out, view, layout);
    else
        put_code(&page, layout->least_percent);
    const struct overview *overview = profile_overview(view->profile);
    for (size_t i = 0; i < overview->note_count; i++)
        report_paragraph(out, "note: ", overview->notes[i], page.width);
}
