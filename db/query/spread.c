#include "db/query/spread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/rows.h"

/* Whether the subtree at `at` is no part of the exclusive cost that `row` has from `context`. */
static bool is_excluded(struct database *db, const struct row *row, uint32_t context, uint32_t at)
{
    const uint32_t kind = database_context_kind(db, at);
    if (row->kind == KIND_LINE)
        return kind != KIND_INSTRUCTION;
    return kind_is_frame(kind) ||
           (kind == KIND_LOOP && database_context_kind(db, context) == KIND_LOOP);
}

static void add_part(struct view *view, const struct row *row, const struct part *part)
{
    struct database *db = view->db;
    const bool is_inclusive = view->sort.cost == INCLUSIVE && row->kind != KIND_LINE;
    const uint32_t end = database_context_end(db, part->context);
    uint32_t start = part->context;
    if (is_inclusive && !part->is_outermost)
        return;
    for (uint32_t at = start + 1; !is_inclusive && at < end;) {
        if (!is_excluded(db, row, part->context, at)) {
            at++;
            continue;
        }
        if (start < at)
            profile_add_by_thread(view->profile, view->sort.metric, start, at, view->by_thread);
        start = at = database_context_end(db, at);
    }
    if (start < end)
        profile_add_by_thread(view->profile, view->sort.metric, start, end, view->by_thread);
}

static bool show_progress(const struct view *view, const struct part *part)
{
    const uint64_t contexts = profile_overview(view->profile)->contexts;
    return view->rows_to_sort
               ? progress_show("sorting", view->sorted_rows, view->rows_to_sort)
               : progress_show("adding up by thread", contexts - part->context, contexts);
}

/* The latest row's are kept, since a plot asks for them again and again. */
uint64_t *spread_values(struct view *view, const struct row *row)
{
    const struct population *all = profile_population(view->profile);
    const size_t threads = profile_overview(view->profile)->threads,
                 cost = value_index(view->sort.metric, view->sort.cost);
    uint64_t *values = memory_new(all->count + 1, sizeof *values);
    if (!view->by_thread)
        view->by_thread = arena_new(&view->arena, threads * sizeof *view->by_thread);
    if (view->by_thread_row != row || view->by_thread_cost != cost) {
        memset(view->by_thread, 0, threads * sizeof *view->by_thread);
        for (const struct part *part = row->parts; part && show_progress(view, part);
             part = part->next)
            add_part(view, row, part);
        view->by_thread_row = progress_was_cancelled() ? NULL : row;
        view->by_thread_cost = cost;
    }
    for (size_t thread = 0; thread < threads; thread++)
        values[all->member_of[thread]] += view->by_thread[thread];
    return values;
}

static void summarise(struct spread *spread, const uint64_t *values, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += values[i];
        spread->nonzero += values[i] > 0;
        spread->min_at = values[i] < values[spread->min_at] ? i : spread->min_at;
        spread->max_at = values[i] > values[spread->max_at] ? i : spread->max_at;
    }
    spread->min = values[spread->min_at];
    spread->max = values[spread->max_at];
    spread->mean = (double)sum / count;
    spread->bar_count = count < SPREAD_BARS ? count : SPREAD_BARS;
    for (uint32_t i = 0; i < count && spread->max; i++) {
        const long height = lround(SPREAD_HEIGHTS * (double)values[i] / (double)spread->max);
        uint8_t *bar = &spread->bars[(uint64_t)i * spread->bar_count / count];
        if (values[i] && height >= *bar)
            *bar = height ? (uint8_t)height : 1;
        spread->deviation += pow((double)values[i] - spread->mean, 2);
    }
    spread->deviation = sqrt(spread->deviation / count);
}

const struct spread *spread_of(struct view *view, const struct row *row)
{
    const size_t of = value_index(view->sort.metric, view->sort.cost) + 1;
    if (!row->spread)
        ((struct row *)row)->spread = arena_new(&view->arena, sizeof *row->spread);
    const uint32_t count = profile_population(view->profile)->count;
    if (row->spread->of != of && count) {
        uint64_t *values = spread_values(view, row);
        *row->spread = (struct spread){ .of = of };
        summarise(row->spread, values, count);
        free(values);
    }
    return row->spread;
}

static int largest_first(const void *left, const void *right, void *opaque)
{
    const uint64_t *values = opaque;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return values[a] != values[b] ? COMPARE(values[b], values[a]) : COMPARE(a, b);
}

uint32_t *spread_ranking(const uint64_t *values, uint32_t count)
{
    uint32_t *order = memory_new(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, largest_first, (void *)values);
    return order;
}

struct histogram spread_histogram(const uint64_t *values, uint32_t count)
{
    struct spread spread = { 0 };
    struct histogram histogram = { 0 };
    if (!count)
        return histogram;
    summarise(&spread, values, count);
    const uint64_t range = spread.max - spread.min;
    const uint32_t bins = histogram.bin_count =
        range < HISTOGRAM_BINS ? (uint32_t)range + !range : HISTOGRAM_BINS;
    for (uint32_t i = 0; i <= bins; i++)
        histogram.edges[i] = spread.min + (uint64_t)((__uint128_t)range * i / bins);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bin = bins - 1;
        while (bin && values[i] < histogram.edges[bin])
            bin--;
        histogram.counts[bin]++;
    }
    return histogram;
}

static void add_members(struct view *table, const uint64_t *values, uint32_t count, bool sorted)
{
    uint32_t *order = spread_ranking(values, count);
    for (uint32_t i = 0; i < count; i++) {
        struct cell *cells = table_add(table)->detail;
        cells[0] = member_cell(table, sorted ? order[i] : i);
        if (cells[0].type == CELL_TEXT)
            cells[0].text = view_keep(table, cells[0].text);
        cells[1] = amount_cell(table, table->sort.metric, values[sorted ? order[i] : i]);
    }
    free(order);
}

struct view *spread_table(struct view *view, const struct row *row, enum plot plot)
{
    static const struct view_type types[] = {
        { .name = "plot", .shape = SHAPE_TABLE, .columns = "rank cost" },
        { .name = "plot", .shape = SHAPE_TABLE, .columns = "thread cost" },
        { .name = "histogram", .shape = SHAPE_TABLE, .columns = "from to count" },
    };
    const struct population *all = profile_population(view->profile);
    struct view *table =
        view_create(&types[plot == PLOT_HISTOGRAM ? 2 : all->unit != UNIT_RANK], view->profile);
    uint64_t *values = spread_values(view, row);
    const struct histogram histogram = spread_histogram(values, all->count);
    table->sort.metric = view->sort.metric;
    if (plot != PLOT_HISTOGRAM)
        add_members(table, values, all->count, plot == PLOT_SORTED);
    for (uint32_t i = 0; plot == PLOT_HISTOGRAM && i < histogram.bin_count; i++) {
        struct cell *cells = table_add(table)->detail;
        cells[0] = amount_cell(table, view->sort.metric, histogram.edges[i]);
        cells[1] = amount_cell(table, view->sort.metric, histogram.edges[i + 1]);
        cells[2] = number_cell(histogram.counts[i]);
    }
    free(values);
    return table;
}
