/* One row in words. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"
#include "db/query/spread.h"
#include "db/query/subject.h"
#include "db/report/report.h"

enum { LEAD_WIDTH = 12, LONGEST_LEAD = 30 };

struct page {
    struct buffer *out;
    unsigned width;
    struct view *view;
    const struct row *row;
    size_t longest_lead; /* or 0, if none is long */
};

/* A word that is too long for a line is broken, so that none of a name is lost. */
__attribute__((format(printf, 3, 4))) static void say(const struct page *page, const char *lead,
                                                      const char *format, ...)
{
    char padded[FORMAT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    snprintf(padded, sizeof padded, "%-*.*s ",
             (int)(page->longest_lead > LEAD_WIDTH - 1 ? page->longest_lead : LEAD_WIDTH - 1),
             LONGEST_LEAD, lead);
    const size_t room = page->width > strlen(padded) + 8 ? page->width - strlen(padded) : 8;
    struct buffer broken = { 0 };
    size_t length = 0;
    for (const char *c = text; *c; c++) {
        if (*c != ' ' && length >= room && (*c & 0xc0) != 0x80) {
            buffer_add(&broken, " ", 1);
            length = 0;
        }
        length = *c == ' ' ? 0 : length + 1;
        buffer_add(&broken, c, 1);
    }
    report_paragraph(page->out, padded, buffer_text(&broken), page->width);
    buffer_free(&broken);
    free(text);
}

static const char *meaning(const struct view *view, const struct row *row, enum cost cost)
{
    if (row->kind == KIND_ROOT)
        return cost == INCLUSIVE ? "the cost of all that is selected"
                                 : "the cost that filters left to no function";
    if (row->is_waiting)
        return "the cost of this call and all that it calls. Ranks or threads wait here for the "
               "slowest, so it shows imbalance but does not cause it";
    if ((view->type->shows_callers && row->depth > 1) ||
        (view->type->needs_function && row->group == BUTTERFLY_CALLER))
        return cost == INCLUSIVE ? "not this caller's cost, but the part of the called function's, "
                                   "with its callees, that arose through it"
                                 : "not this caller's cost, but the part of the called function's "
                                   "own that arose through it";
    if (row->kind == KIND_LINE)
        return "the cost of this line, without the calls that it makes";
    if (cost == INCLUSIVE)
        return view->type == view_type_named("top-down")
                   ? "the cost of this row and all below it, on this call path only"
                   : "the cost of this code and all that it calls; in a recursion a sample counts "
                     "once";
    return row->kind == KIND_LOOP
               ? "the cost of this loop's own lines, without its inner loops and its calls"
           : kind_is_frame(row->kind)
               ? "the cost of this function's own lines and loops, without real or inlined callees"
               : "the sum of its functions' own costs";
}

static void say_place(const struct page *page)
{
    const struct label label = view_label(page->view, page->row);
    say(page, kind_name(page->row->kind), "%s", label.name);
    if (label.loop_depth)
        say(page, "nesting", "depth %" PRIu32 " in %s", label.loop_depth,
            subject_name(page->view->profile, subject_of_row(page->view, page->row).function));
    if (label.widths) {
        struct buffer widths = { 0 };
        widths_name(label.widths, &widths);
        say(page, "compiled", "%s%s", buffer_text(&widths),
            label.widths & (label.widths - 1) ? "; its copies, such as inlined ones, differ"
            : label.widths == WIDTH_SCALAR
                ? ": one element at a time"
                : " (register width in bits), with any scalar remainder");
        buffer_free(&widths);
    }
    if (label.line)
        say(page, "at", "%s:%" PRIu32, label.file, label.line);
    if (label.call_line)
        say(page, "call at", "%s:%" PRIu32, label.call_file, label.call_line);
    if (*label.module)
        say(page, "module", "%s", label.module);
    buffer_printf(page->out, "\n");
}

static void say_column(const struct page *page)
{
    static const char *const statistics[] = {
        "min: the least cost of any",
        "mean: the cost divided by the number of them",
        "max: the largest cost of any",
        "imbalance: (max - mean) / max, the share of the slowest's cost that an even split saves",
        "lost: max - mean, what an even split would save the slowest",
    };
    struct view *view = page->view;
    const struct sort sort = view->sort;
    char text[FORMAT_SIZE];
    if (sort.key == SORT_COST || sort.key == SORT_NAME)
        return;
    const struct cell cell = view_value(view, page->row, sort);
    format_cell(text, &cell);
    if (sort.key == SORT_BODY)
        say(page, text,
            "body: the loop's own lines and the code that is inlined there, without inner loops "
            "and real calls");
    else if (sort.key != SORT_DERIVED)
        say(page, text, "%s, among the %ss", statistics[sort.key - SORT_MIN],
            members_unit(view->profile));
    else
        say(page, *text ? text : "no value", "%s = %s, from this row's %s sums",
            view->derived[sort.index].name, view->derived[sort.index].text, cost_name(sort.cost));
}

static void say_cost(const struct page *page)
{
    struct view *view = page->view;
    const struct overview *overview = profile_overview(view->profile);
    const struct metric *metric = &overview->metrics[view->sort.metric];
    const uint64_t value = page->row->values[value_index(view->sort.metric, view->sort.cost)];
    const uint64_t total = profile_total(view->profile, view->sort.metric);
    char brief[FORMAT_SIZE], exact[FORMAT_SIZE], percent[FORMAT_SIZE], whole[FORMAT_SIZE];
    say(page, format_amount(brief, metric, value), "%s %s: %s.", cost_name(view->sort.cost),
        metric->name, meaning(view, page->row, view->sort.cost));
    say(page, "exactly", "%s %s, which is %s of the total, %s", format_exact(exact, metric, value),
        metric->unit, format_percent(percent, value, total), format_amount(whole, metric, total));
    say(page, "metric", "%s", metric->description);
    const double samples =
        metric->total ? (double)overview->samples * (double)value / (double)metric->total : 0;
    if (overview->metric_count == 1 && samples >= 0.5)
        say(page, "certainty", "from about %.0f sample%s, so chance alone may put it off by %.0f%%",
            samples, samples < 1.5 ? "" : "s", ceil(100 / sqrt(samples)));
}

static void say_spread(const struct page *page)
{
    struct view *view = page->view;
    const uint32_t count = profile_population(view->profile)->count;
    if (count < 2)
        return;
    const struct spread *spread = spread_of(view, page->row);
    const char *unit = members_unit(view->profile);
    char texts[SORT_LOST + 1][FORMAT_SIZE];
    for (enum sort_key key = SORT_MIN; key <= SORT_LOST; key++) {
        const struct cell cell = view_value(view, page->row, (struct sort){ .key = key });
        format_cell(texts[key], &cell);
    }
    struct buffer low = { 0 }, high = { 0 };
    members_name(view->profile, spread->min_at, &low);
    members_name(view->profile, spread->max_at, &high);
    say(page, "spread",
        "%" PRIu32 " of %" PRIu32 " %ss have any: from %s (%s %s) to %s (%s %s), with a mean of "
        "%s. An even split would save the slowest %s.",
        spread->nonzero, count, unit, texts[SORT_MIN], unit, buffer_text(&low), texts[SORT_MAX],
        unit, buffer_text(&high), texts[SORT_MEAN], texts[SORT_LOST]);
    buffer_free(&low);
    buffer_free(&high);
}

void explain_name(struct buffer *out, const char *name, unsigned width)
{
    say(&(struct page){ .out = out, .width = width }, "name", "%s", name);
    buffer_printf(out, "\n");
}

void explain_row(struct buffer *out, struct view *view, const struct row *row, unsigned width)
{
    const struct page page = { out, width, view, row, 0 };
    say_place(&page);
    if (comparison_of(view->profile)) {
        explain_change(out, view, row, width);
        return;
    }
    say_column(&page);
    say_cost(&page);
    say_spread(&page);
}

void explain_table_row(struct buffer *out, struct view *view, const struct row *row, unsigned width)
{
    struct page page = { out, width, view, row, 0 };
    for (size_t column = 0; column < view->column_count; column++) {
        const size_t length = strnlen(view->columns[column], LONGEST_LEAD);
        page.longest_lead = length > page.longest_lead ? length : page.longest_lead;
    }
    for (size_t column = 0; column < view->column_count; column++) {
        const struct cell cell = view_cell(view, row, column);
        char text[FORMAT_SIZE];
        if (cell.type == CELL_AMOUNT)
            say(&page, view->columns[column], "%s %s",
                format_exact(text, &(struct metric){ .decimals = cell.decimals }, cell.number),
                cell.unit);
        else if (cell.type != CELL_EMPTY)
            say(&page, view->columns[column], "%s",
                cell.type == CELL_TEXT ? cell.text : format_cell(text, &cell));
    }
    const struct subject subject = subject_of_row(view, row);
    struct view *tree = view_create(view_type_named("top-down"), view->profile);
    const char *lead = "call path";
    buffer_printf(out, "\n");
    for (const struct row *at = subject.context ? subject_find(tree, &subject) : NULL;
         at && at->parent; at = at->parent) {
        const struct label label = view_label(tree, at);
        if (label.call_line)
            say(&page, lead, "%s, from %s:%" PRIu32, label.name, label.call_file, label.call_line);
        else
            say(&page, lead, "%s", label.name);
        lead = "";
    }
    view_destroy(tree);
}

static void say_shares(const struct page *page, struct timeline *timeline,
                       const struct picture *picture)
{
    const struct metric seconds = { .decimals = 9 };
    for (const struct share *share = picture->shares;
         share && share < picture->shares + picture->share_count; share++) {
        char percent[FORMAT_SIZE], exact[FORMAT_SIZE];
        say(page, format_percent(percent, share->time, picture->total), "%s s in %s",
            format_exact(exact, &seconds, share->time),
            timeline_function_name(timeline, share->function));
    }
    buffer_printf(page->out, "\n");
}

void explain_timeline(struct buffer *out, struct timeline *timeline, const struct window *cell,
                      uint32_t function, const struct picture *picture, unsigned width)
{
    const struct page page = { .out = out, .width = width };
    struct buffer lane = { 0 }, time = { 0 };
    lanes_name(timeline_lanes(timeline), cell->first_lane, true, &lane);
    if (cell->lane_count > 1)
        buffer_printf(&lane, ", and %zu more", cell->lane_count - 1);
    format_time_range(&time, cell->from, cell->to);
    say(&page, "cell", "seconds %s of %s. It shows %s; all that is in it:", buffer_text(&time),
        buffer_text(&lane),
        timeline_marked(timeline) ? "the marked code if that ran at all"
                                  : "the function that took the most time");
    struct picture own = { 0 };
    timeline_paint(timeline, cell, 1, 1, &own);
    say_shares(&page, timeline, &own);
    say(&page, "screen",
        "all rows and time that are shown, from the records and not from the cells:");
    say_shares(&page, timeline, picture);
    size_t depth;
    struct stack_frame *stack = timeline_stack(timeline, cell, function, &depth);
    for (size_t i = 0; i < depth; i++)
        say(&page, i ? "" : "stack", "%zu %s", i,
            timeline_function_name(timeline, stack[i].function));
    free(stack);
    picture_free(&own);
    buffer_free(&lane);
    buffer_free(&time);
}
