/* A view of a comparison as text. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "common/text.h"
#include "db/query/compare/comparison.h"
#include "db/query/format.h"
#include "db/report/report.h"

enum {
    LEAST_NAME_WIDTH = 24,
    LEAST_ROWS = 10,
    CELL_WIDTH = CHANGE_WIDTH,
    MOST_COLUMNS = 5 * MOST_COMPARED
};

#define UNROLLED                                                                                   \
    "A loop that is gone or new may just be unrolled in one build. Its cost is then in the loop "  \
    "or function around it, so compare that."

struct page {
    struct buffer *out;
    struct view *view;
    const struct comparison *comparison;
    struct sort columns[MOST_COLUMNS];
    size_t count, name_width;
    bool has_noise, has_lone_loop, left_out, is_pruned, is_narrow;
};

void report_compared_runs(struct buffer *out, const struct comparison *comparison, unsigned width)
{
    for (uint32_t run = 0; run < comparison->run_count; run++) {
        const struct compared_run *own = &comparison->runs[run];
        struct buffer line = { 0 };
        buffer_printf(&line, "%c  %s", 'A' + run, own->path);
        char length[FORMAT_SIZE];
        if (own->duration)
            buffer_printf(&line, ", ran %s", format_duration(length, own->duration));
        if (comparison->has_scaling)
            buffer_printf(&line, ", %" PRIu32 " rank%s", own->ranks, text_plural(own->ranks));
        buffer_printf(&line, "%s%s", *own->command ? ": " : "", own->command);
        text_fit(out, buffer_text(&line), width, CUT_END);
        buffer_printf(out, "\n");
        buffer_free(&line);
    }
}

/* Every run's cost; and its changes if there is room, or else only those of the sorted one. */
static void choose_columns(struct page *page, unsigned width)
{
    const struct sort sort = page->view->sort;
    const uint32_t runs = page->comparison->run_count,
                   baseline = comparison_baseline(page->comparison, sort.metric),
                   chosen = sort.metric == baseline ? baseline + runs - 1 : sort.metric;
    const enum sort_key last = page->comparison->has_scaling ? SORT_WEAK : SORT_RATIO;
    const size_t all = runs + (runs - 1) * (size_t)(last - SORT_CHANGE + 1);
    page->is_narrow = runs > 2 && all * CELL_WIDTH + LEAST_NAME_WIDTH > width;
    for (uint32_t metric = baseline; metric < baseline + runs; metric++)
        page->columns[page->count++] = comparison_cost(sort, metric);
    for (uint32_t metric = baseline + 1; metric < baseline + runs; metric++)
        for (enum sort_key key = SORT_CHANGE; key <= last && (metric == chosen || !page->is_narrow);
             key++)
            page->columns[page->count++] = comparison_change(sort, metric, key);
    const size_t used = page->count * CELL_WIDTH - runs * (CELL_WIDTH - AMOUNT_WIDTH - 1) + 2;
    page->name_width = used + LEAST_NAME_WIDTH < width ? width - used : LEAST_NAME_WIDTH;
}

/* Whether it is a loop that only one of two runs has, in a place that both have. */
static bool is_lone_loop(const struct view *view, const struct row *row, uint32_t metric)
{
    return row->kind == KIND_LOOP &&
           change_of(view, row, metric, INCLUSIVE).verdict >= VERDICT_NEW &&
           change_of(view, row->parent, metric, INCLUSIVE).verdict < VERDICT_NEW;
}

static void put_row(struct page *page, const struct row *row)
{
    for (const struct sort *column = page->columns; column < page->columns + page->count;
         column++) {
        char text[FORMAT_SIZE] = "";
        const struct cell cell = row ? view_value(page->view, row, *column) : (struct cell){ 0 };
        if (!row)
            change_title(text, page->comparison, *column);
        else if (sort_key_compares(column->key))
            change_format(text, page->view, row, *column);
        else if (cell.number)
            format_cell(text, &cell);
        page->has_noise |= *text == '~';
        page->has_lone_loop |=
            row && column->key == SORT_RATIO && is_lone_loop(page->view, row, column->metric);
        buffer_printf(page->out, "%*s",
                      sort_key_compares(column->key) ? CELL_WIDTH : AMOUNT_WIDTH + 1, text);
    }
    const size_t depth = row && page->view->type->shape == SHAPE_TREE ? row->level : 0,
                 indent = depth < page->name_width / 2 ? depth : page->name_width / 2;
    buffer_printf(page->out, "  %*s", (int)indent, "");
    if (row)
        format_row(page->view, row, page->name_width - indent, page->out, page->out);
    else
        buffer_printf(page->out, "%s, %s", page->view->type->name,
                      sort_is_of_body(page->view->sort) ? "body"
                                                        : cost_name(page->view->sort.cost));
    buffer_printf(page->out, "\n");
}

static double largest_cost(const struct page *page, const struct row *row, struct sort cost)
{
    uint64_t most = 0;
    for (uint32_t run = 0; run < page->comparison->run_count; run++) {
        const uint64_t own =
            view_value(page->view, row, comparison_cost(cost, page->columns[run].metric)).number;
        most = own > most ? own : most;
    }
    return (double)most;
}

static void put_total(struct page *page, unsigned width)
{
    struct view *view = page->view;
    for (uint32_t run = 1; run < page->comparison->run_count; run++) {
        const uint32_t metric = page->columns[run].metric;
        const struct change change = change_of(view, view->root, metric, INCLUSIVE);
        const struct metric *scale = &profile_overview(view->profile)->metrics[metric];
        char before[FORMAT_SIZE], after[FORMAT_SIZE], percent[FORMAT_SIZE];
        char *line = memory_printf(
            "%s: A %s, %c %s: %s%s%s",
            page->comparison->kinds[metric / page->comparison->run_count],
            format_amount(before, scale, change.before), 'A' + run,
            format_amount(after, scale, change.after),
            change.size && change.before ? format_percent(percent, change.size, change.before) : "",
            !change.size                   ? "the same"
            : !change.before               ? "new"
            : change.after > change.before ? " more"
                                           : " less",
            change.verdict == VERDICT_NOISE ? ", which is within sampling noise" : "");
        report_paragraph(page->out, "", line, width);
        free(line);
    }
}

void report_changes(struct buffer *out, struct view *view, const struct text_layout *layout)
{
    struct page page = { out, view, .comparison = comparison_of(view->profile) };
    const bool is_list = view->type->shape == SHAPE_LIST;
    choose_columns(&page, layout->width);
    report_compared_runs(out, page.comparison, layout->width);
    put_total(&page, layout->width);
    buffer_printf(out, "\n");
    put_row(&page, NULL);
    const struct sort inclusive = { .cost = INCLUSIVE };
    const double least = largest_cost(&page, view->top, inclusive) * layout->least_percent / 100;
    struct walk walk = walk_start(view, view->top);
    size_t shown = 0;
    for (struct row *row; (row = walk_next(&walk));) {
        const double cost =
            largest_cost(&page, row, is_list || view->type->shows_callers ? view->sort : inclusive);
        if (row != view->top && cost < least && !(is_list && cost > 0 && shown < LEAST_ROWS)) {
            page.left_out = true;
            continue;
        }
        if (row->parent || !is_list)
            put_row(&page, row);
        shown += row != view->top;
        if (report_omits_depth(view, row->level + 1))
            page.is_pruned |= row->has_children;
        else
            walk_descend(&walk, row);
    }
    walk_end(&walk);
    struct buffer remarks = { 0 };
    if (page.has_noise)
        buffer_printf(&remarks, "~ is within sampling noise. ");
    if (page.has_lone_loop)
        buffer_printf(&remarks, UNROLLED " ");
    if (page.comparison->has_scaling)
        buffer_printf(&remarks,
                      "strong and weak are the shares of that run which are lost to scaling, "
                      "if the whole problem or each rank's stayed the same. ");
    if (page.is_narrow)
        buffer_printf(&remarks, "Not all runs' changes fit; --format csv has them. ");
    if (page.left_out)
        buffer_printf(&remarks, "Further rows are under %g%%; --min-percent 0 shows all. ",
                      layout->least_percent);
    if (page.is_pruned)
        buffer_printf(&remarks, DEEPER_ROWS " ");
    if (remarks.size--)
        report_paragraph(out, "", buffer_text(&remarks), layout->width);
    remarks.size = 0;
    buffer_free(&remarks);
}

void explain_change(struct buffer *out, struct view *view, const struct row *row, unsigned width)
{
    const struct comparison *comparison = comparison_of(view->profile);
    const uint32_t baseline = comparison_baseline(comparison, view->sort.metric);
    report_compared_runs(out, comparison, width);
    for (uint32_t metric = baseline + 1; metric < baseline + comparison->run_count; metric++) {
        static const char *const verdicts[] = { "That is the same.",
                                                "That is within sampling noise.",
                                                "That is more.",
                                                "That is less.",
                                                "A has no cost here at all.",
                                                "This run has no cost here at all." };
        const struct change change = change_in(view, row, comparison_cost(view->sort, metric));
        const struct metric *scale = &profile_overview(view->profile)->metrics[metric];
        char before[FORMAT_SIZE], after[FORMAT_SIZE], noise[FORMAT_SIZE];
        char *line = memory_printf(
            "Its %s %s is %s in A and %s in %c. %s Sampling alone explains "
            "a difference of up to %s.%s",
            sort_is_of_body(view->sort) ? "body's" : cost_name(view->sort.cost),
            comparison->kinds[metric / comparison->run_count],
            format_amount(before, scale, change.before), format_amount(after, scale, change.after),
            comparison_letter(comparison, metric), verdicts[change.verdict],
            format_amount(noise, scale, to_u64(change.noise)),
            is_lone_loop(view, row, metric) ? " " UNROLLED : "");
        buffer_printf(out, "\n");
        report_paragraph(out, "", line, width);
        free(line);
    }
    if (comparison->has_scaling) {
        buffer_printf(out, "\n");
        report_paragraph(
            out, "",
            "Scaling loss is a share of the later run's total. Strong: what this row costs "
            "beyond A's cost, summed over all ranks. Weak: beyond A's cost for each rank.",
            width);
    }
}
