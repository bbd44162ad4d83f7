#include "viewer/panes/columns.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/format.h"
#include "db/query/spread.h"

enum { NAME_WIDTH = 36, NAME_WIDTH_BESIDE_STATS = 23, BAR_WIDTH = 11, WIDE = 110, NARROW = 60 };

static const struct statistic {
    enum column_kind kind;
    enum sort_key key;
    int need; /* 0 is the last to give way */
    const char *name, *title, *meaning;
} statistics[] = {
    { COLUMN_VALUE, SORT_MIN, 4, "min", "min", "the least of any rank or thread" },
    { COLUMN_MIN_AT, SORT_MIN, 5, "min_at", "at", "who has the least" },
    { COLUMN_VALUE, SORT_MEAN, 2, "mean", "mean", "their mean, with those that have none" },
    { COLUMN_VALUE, SORT_MAX, 1, "max", "max", "the most of any" },
    { COLUMN_MAX_AT, SORT_MAX, 1, "max_at", "at", "who has the most" },
    { COLUMN_VALUE, SORT_IMBALANCE, 0, "imbalance", "imbal", "(max - mean) / max" },
    { COLUMN_VALUE, SORT_LOST, 7, "lost", "lost", "max - mean: what an even split would save" },
    { COLUMN_CHART, SORT_COST, 3, "chart", "", "a bar for each, or for several" },
};

static const struct statistic *statistic_of(const struct columns *columns,
                                            const struct column *column)
{
    return &statistics[(size_t)(column - columns->all) + LENGTH(statistics) - columns->count];
}

static const struct metric *metric_of(const struct view *view, uint32_t metric)
{
    return &profile_overview(view->profile)->metrics[metric];
}

/* As in CSV. The caller frees it. */
static char *name_of(const struct columns *columns, const struct column *column)
{
    if (column->is_statistic)
        return memory_string(statistic_of(columns, column)->name);
    if (column->value.key == SORT_BODY)
        return memory_string(sort_key_name(SORT_BODY));
    return memory_printf("%s (%c)",
                         column->value.key == SORT_COST
                             ? metric_of(columns->view, column->value.metric)->name
                             : columns->view->derived[column->value.index].name,
                         "IE"[column->value.cost]);
}

static struct sort sort_of(const struct columns *columns, const struct column *column)
{
    struct sort sort = column->value;
    sort.metric = sort.key == SORT_COST ? sort.metric : columns->view->sort.metric;
    sort.cost = column->is_statistic ? columns->view->sort.cost : sort.cost;
    return sort;
}

static bool is_sorted_by(const struct columns *columns, const struct column *column)
{
    const struct sort own = sort_of(columns, column), *sort = &columns->view->sort;
    return column->kind == COLUMN_VALUE && own.key == sort->key && own.metric == sort->metric &&
           own.cost == sort->cost && (own.key != SORT_DERIVED || own.index == sort->index);
}

static int width_of(const struct columns *columns, const struct column *column)
{
    struct profile *profile = columns->view->profile;
    if (!column->is_statistic)
        return column->value.key == SORT_DERIVED ? DERIVED_WIDTH
                                                 : columns->shows_amounts * (AMOUNT_WIDTH + 1) +
                                                       columns->shows_percent * (PERCENT_WIDTH + 1);
    if (!columns->shows_stats || column->kind == COLUMN_VALUE)
        return 1 + (column->value.key == SORT_IMBALANCE ? PERCENT_WIDTH : AMOUNT_WIDTH);
    const uint32_t count = profile_population(profile)->count;
    const size_t widest = members_widest_name(profile) > 2 ? members_widest_name(profile) : 2;
    return 1 + (int)(column->kind != COLUMN_CHART ? widest
                     : count < SPREAD_BARS        ? count
                                                  : SPREAD_BARS);
}

static void list_all(struct columns *columns)
{
    const size_t metrics = profile_overview(columns->view->profile)->metric_count;
    const size_t pairs = metrics + columns->view->derived_count;
    const size_t values = 2 * pairs + (columns->view->type == view_type_named("loops"));
    const struct lens *lens = &columns->workspace->lens;
    columns->count = values + LENGTH(statistics);
    columns->all = memory_resize(columns->all, columns->count, sizeof *columns->all);
    for (size_t i = 0; i < columns->count; i++) {
        struct column *column = &columns->all[i];
        if (i >= values)
            *column = (struct column){ statistics[i - values].kind,
                                       { .key = statistics[i - values].key },
                                       .is_statistic = true };
        else if (i / 2 == pairs)
            *column = (struct column){ .value = { .cost = EXCLUSIVE, .key = SORT_BODY } };
        else if (i / 2 < metrics)
            *column = (struct column){ .value = { .metric = (uint32_t)i / 2, .cost = i % 2 } };
        else
            *column = (struct column){ .value = { .cost = i % 2,
                                                  .key = SORT_DERIVED,
                                                  .index = (uint32_t)(i / 2 - metrics) } };
        char *name = name_of(columns, column);
        column->is_hidden = lens_find(lens, SET_HIDE, name) < lens->count;
        column->width = width_of(columns, column);
        free(name);
    }
}

enum {
    NEED_COST = 6,
    NEED_NEWEST_DERIVED,
    NEED_OTHER_COST,
    NEED_DERIVED,
    NEED_METRIC,
    NEED_LEAST,
    UNWANTED
};

static int need_of(const struct columns *columns, const struct column *column)
{
    const struct sort *sort = &columns->view->sort;
    const bool is_same_cost = column->value.cost == sort->cost;
    if (is_sorted_by(columns, column))
        return -1;
    if (column->is_hidden || (column->is_statistic && !columns->shows_stats))
        return UNWANTED;
    if (column->is_statistic)
        return statistic_of(columns, column)->need;
    if (column->value.key == SORT_BODY)
        return NEED_DERIVED;
    if (column->value.key == SORT_DERIVED &&
        column->value.index + 1 == columns->view->derived_count)
        return is_same_cost ? NEED_NEWEST_DERIVED : NEED_LEAST;
    if (column->value.key == SORT_DERIVED)
        return is_same_cost ? NEED_DERIVED : NEED_LEAST;
    return column->value.metric != sort->metric       ? NEED_METRIC
           : is_same_cost != (sort->key == SORT_BODY) ? NEED_COST
                                                      : NEED_OTHER_COST;
}

/* Another metric comes with both its costs or not at all. */
static int fill(struct columns *columns, int room)
{
    for (int need = -1; need < UNWANTED; need++) {
        for (struct column *column = columns->all; column < columns->all + columns->count;
             column++) {
            const bool tells_who = column->kind == COLUMN_MIN_AT || column->kind == COLUMN_MAX_AT;
            if (need_of(columns, column) != need || (tells_who && !column[-1].is_shown))
                continue;
            const bool is_pair = need == NEED_METRIC && column->value.cost == INCLUSIVE &&
                                 need_of(columns, column + 1) == need;
            if (need >= 0 && column->width * (1 + is_pair) > room)
                break;
            column->is_shown = true;
            room -= column->width;
        }
    }
    return room;
}

void columns_choose(struct columns *columns, struct workspace *workspace, struct view *view,
                    int width)
{
    columns->workspace = workspace;
    columns->view = view;
    columns->shows_stats = view->type->has_stats || workspace_is(workspace, SET_STATS, "on");
    columns->shows_percent = !workspace_is(workspace, SET_NUMBERS, "values");
    columns->shows_amounts =
        !columns->shows_percent || (workspace_is(workspace, SET_NUMBERS, "both") &&
                                    width >= (columns->shows_stats ? WIDE : NARROW));
    list_all(columns);
    const int names = columns->shows_stats     ? NAME_WIDTH_BESIDE_STATS + width / WIDE * 17
                      : width < 2 * NAME_WIDTH ? width / 2
                                               : NAME_WIDTH;
    const bool needs_bar = workspace_is(workspace, SET_BARS, "on");
    const int room = fill(columns, width - names - 1 - needs_bar * BAR_WIDTH);
    columns->shows_bar = needs_bar || (workspace_is(workspace, SET_BARS, "wide") && width >= WIDE &&
                                       room >= 2 * BAR_WIDTH);
    columns->width = 0;
    for (size_t i = 0; i < columns->count; i++) {
        columns->all[i].x = columns->width;
        columns->width += columns->all[i].is_shown ? columns->all[i].width : 0;
    }
    columns->width += columns->shows_bar * BAR_WIDTH;
}

void columns_free(struct columns *columns)
{
    free(columns->all);
}

/* What stands above a column's title, and above its neighbours' if they have the same. */
static void put_heading(const struct columns *columns, const struct column *column,
                        struct buffer *out)
{
    const struct view *view = columns->view;
    if (column->is_statistic)
        buffer_printf(
            out, "%s, over %u %ss", view->sort.cost == INCLUSIVE ? "inclusive" : "exclusive",
            (unsigned)profile_population(view->profile)->count, members_unit(view->profile));
    else
        buffer_printf(out, "%s",
                      column->value.key != SORT_DERIVED
                          ? metric_of(view, sort_of(columns, column).metric)->name
                          : view->derived[column->value.index].short_name);
}

static void draw_headings(const struct columns *columns, struct pen *pen)
{
    size_t unseen = 0;
    int width = 0;
    for (const struct column *column = columns->all, *end = column + columns->count; column < end;
         column++) {
        width += column->is_shown ? column->width : 0;
        unseen += !column->is_shown && !column->is_hidden &&
                  (!column->is_statistic || columns->shows_stats);
        if (width && (column->is_statistic ? column + 1 == end : column->value.cost == EXCLUSIVE)) {
            struct buffer heading = { 0 };
            put_heading(columns, column, &heading);
            pen_write(pen, STYLE_PLAIN, " ");
            const bool is_told = columns->shows_stats && !column->is_statistic &&
                                 column->value.key != SORT_DERIVED &&
                                 sort_of(columns, column).metric == columns->view->sort.metric &&
                                 (int)heading.size >= width; /* beside the titles */
            pen_field(pen, STYLE_STRONG, is_told ? "" : buffer_text(&heading), 1 - width, CUT_END);
            buffer_free(&heading);
            width = 0;
        }
    }
    pen_field(pen, STYLE_PLAIN, "", columns->shows_bar * BAR_WIDTH, CUT_END);
    if (unseen && pen_room(pen) >= 20)
        pen_printf(pen, STYLE_DIM, "  %zu more (s, C)", unseen);
}

struct pen columns_draw_titles(const struct columns *columns, struct area *area)
{
    static const char *const costs[][2] = { { "incl", "inclusive" }, { "excl", "exclusive" } };
    const struct view *view = columns->view;
    const char *arrow = draw_glyph(view->sort.ascending ? GLYPH_UP : GLYPH_DOWN);
    const bool is_one = columns->count <= 3 + LENGTH(statistics) && !columns->shows_stats;
    struct pen headings = pen_at(area_take_top(area, !is_one), 0, STYLE_PLAIN);
    struct pen pen = pen_at(area_take_top(area, 1), 0, STYLE_PLAIN);
    draw_headings(columns, &headings);
    for (const struct column *column = columns->all; column < columns->all + columns->count;
         column++) {
        const bool is_sorted = is_sorted_by(columns, column);
        char *title = memory_printf("%s%s", is_sorted ? arrow : "",
                                    column->is_statistic ? statistic_of(columns, column)->title
                                    : column->value.key == SORT_BODY
                                        ? "body"
                                        : costs[column->value.cost][column->width > DERIVED_WIDTH]);
        if (column->is_shown)
            pen_field(&pen, is_sorted ? STYLE_STRONG : STYLE_DIM, title, -column->width, CUT_END);
        free(title);
    }
    pen_field(&pen, STYLE_PLAIN, "", columns->shows_bar * BAR_WIDTH, CUT_END);
    if (view->sort.key == SORT_NAME)
        pen_printf(&pen, STYLE_STRONG, "  %sname", arrow);
    if (is_one || columns->shows_stats)
        pen_printf(&pen, STYLE_STRONG, "  %s", metric_of(view, view->sort.metric)->name);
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
        format_amount(amount, metric_of(columns->view, sort.metric), value);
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
    const struct spread *spread = column->is_statistic ? spread_of(view, row) : NULL;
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

void columns_draw_row(const struct columns *columns, struct pen *pen, const struct row *row)
{
    for (const struct column *column = columns->all; column < columns->all + columns->count;
         column++) {
        if (column->is_shown && !column->is_statistic && column->value.key != SORT_DERIVED)
            draw_cost(columns, pen, row, sort_of(columns, column));
        else if (column->is_shown)
            draw_other(columns, pen, row, column);
    }
    if (columns->shows_bar) {
        const struct sort *sort = &columns->view->sort;
        const uint64_t value = sort->key == SORT_BODY
                                   ? view_value(columns->view, row, *sort).number
                                   : row->values[value_index(sort->metric, sort->cost)];
        const uint64_t total = profile_total(columns->view->profile, sort->metric);
        pen_write(pen, STYLE_PLAIN, " ");
        pen_bar(pen, STYLE_TINT, total ? (double)value / (double)total : 0, BAR_WIDTH - 1);
    }
}

static struct sort sort_by_name(const struct columns *columns)
{
    return (struct sort){ columns->view->sort.metric, columns->view->sort.cost, .key = SORT_NAME };
}

struct sort columns_next_sort(const struct columns *columns, int direction)
{
    size_t current = 0;
    while (current < columns->count && !is_sorted_by(columns, &columns->all[current]))
        current++;
    for (size_t step = 0;; step++) {
        const size_t i = search_order(current, columns->count + 1, direction, step);
        if (i == columns->count)
            return sort_by_name(columns);
        if (columns->all[i].kind == COLUMN_VALUE && need_of(columns, &columns->all[i]) != UNWANTED)
            return sort_of(columns, &columns->all[i]);
    }
}

struct sort columns_sort_at(const struct columns *columns, int x)
{
    const struct sort *current = &columns->view->sort;
    struct sort sort = sort_by_name(columns);
    bool is_current = current->key == SORT_NAME;
    for (const struct column *column = columns->all; column < columns->all + columns->count;
         column++) {
        if (column->is_shown && column->kind == COLUMN_VALUE && x >= column->x &&
            x < columns->width) {
            sort = sort_of(columns, column);
            is_current = is_sorted_by(columns, column);
        }
    }
    sort.ascending = is_current && !current->ascending;
    return sort;
}

void columns_describe_sort(const struct columns *columns, struct buffer *out)
{
    const struct view *view = columns->view;
    const struct sort *sort = &view->sort;
    if (sort->key == SORT_NAME) {
        buffer_printf(out, "name, from %s", sort->ascending ? "Z to A" : "A to Z");
        return;
    }
    for (size_t i = 0; i < LENGTH(statistics); i++)
        if (statistics[i].kind == COLUMN_VALUE && statistics[i].key == sort->key)
            buffer_printf(out, "%s of ", statistics[i].name);
    buffer_printf(out, "%s %s, %s first",
                  sort->key == SORT_BODY    ? "the body's"
                  : sort->cost == INCLUSIVE ? "inclusive"
                                            : "exclusive",
                  sort->key == SORT_DERIVED ? view->derived[sort->index].name
                                            : metric_of(view, sort->metric)->name,
                  sort->ascending ? "smallest" : "largest");
}

static size_t count_items(void *opaque)
{
    return ((const struct columns *)opaque)->count;
}

static void describe_item(void *opaque, size_t index, struct menu_item *item)
{
    const struct columns *columns = opaque;
    const struct column *column = &columns->all[index];
    char *name = name_of(columns, column);
    item->is_on = !column->is_hidden;
    buffer_printf(&item->name, "%s", name);
    if (column->is_statistic)
        buffer_printf(&item->remark, "%s%s", columns->shows_stats ? "" : "after B: ",
                      statistic_of(columns, column)->meaning);
    else if (column->value.key == SORT_BODY)
        buffer_printf(&item->remark, "a loop's own lines, and the code that is inlined there");
    else if (column->value.key == SORT_COST)
        buffer_printf(&item->remark, "$%u: %s", (unsigned)column->value.metric + 1,
                      metric_of(columns->view, column->value.metric)->description);
    else
        buffer_printf(&item->remark, "= %s", columns->view->derived[column->value.index].text);
    free(name);
}

static void toggle_item(void *opaque, size_t index, enum action action)
{
    (void)action;
    struct columns *columns = opaque;
    struct column *column = &columns->all[index];
    struct lens *lens = &columns->workspace->lens;
    char *name = name_of(columns, column);
    column->is_hidden = !column->is_hidden;
    if (column->is_hidden)
        workspace_set(columns->workspace, SET_HIDE, name);
    else if (lens_find(lens, SET_HIDE, name) < lens->count)
        lens_remove(lens, lens_find(lens, SET_HIDE, name));
    if (column->is_hidden && is_sorted_by(columns, column))
        workspace_say(columns->workspace, "It stays in sight for as long as it is sorted by");
    free(name);
}

const struct menu_type columns_menu = {
    .title = "Columns: (I) is inclusive, with callees, and (E) exclusive",
    .hints = "Space\tshow or hide",
    .count = count_items,
    .describe = describe_item,
    .act = toggle_item,
};
