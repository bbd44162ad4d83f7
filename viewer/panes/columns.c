#include "viewer/panes/columns.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/compare/comparison.h"
#include "db/query/format.h"
#include "db/query/spread.h"

enum { NAME_WIDTH = 36, NAME_WIDTH_BESIDE_STATS = 23, WIDE = 110, NARROW = 60 };

static const struct statistic statistics[STATISTIC_COUNT] = {
    { COLUMN_VALUE, SORT_MIN, 4, "min", "min", "the least of any rank or thread" },
    { COLUMN_MIN_AT, SORT_MIN, 5, "min_at", "at", "who has the least" },
    { COLUMN_VALUE, SORT_MEAN, 2, "mean", "mean", "their mean, with those that have none" },
    { COLUMN_VALUE, SORT_MAX, 1, "max", "max", "the most of any" },
    { COLUMN_MAX_AT, SORT_MAX, 1, "max_at", "at", "who has the most" },
    { COLUMN_VALUE, SORT_IMBALANCE, 0, "imbalance", "imbal", "(max - mean) / max" },
    { COLUMN_VALUE, SORT_LOST, 7, "lost", "lost", "max - mean: what an even split would save" },
    { COLUMN_CHART, SORT_COST, 3, "chart", "", "a bar for each, or for several" },
};

/* As in CSV. The caller frees it. */
static char *name_of(const struct columns *columns, const struct column *column)
{
    if (column->statistic)
        return memory_string(column->statistic->name);
    const char *metric = columns_metric(columns, column->value.metric)->name;
    if (sort_key_compares(column->value.key))
        return memory_printf("%s %s (%s)", metric, sort_key_name(column->value.key),
                             sort_is_of_body(column->value)    ? "body"
                             : column->value.cost == INCLUSIVE ? "I"
                                                               : "E");
    if (column->value.key == SORT_BODY)
        return comparison_of(columns->view->profile) ? memory_printf("%s (body)", metric)
                                                     : memory_string(sort_key_name(SORT_BODY));
    return memory_printf(
        "%s (%c)",
        column->value.key == SORT_COST ? metric : columns->view->derived[column->value.index].name,
        "IE"[column->value.cost]);
}

struct sort columns_sort_of(const struct columns *columns, const struct column *column)
{
    struct sort sort = column->value;
    const bool has_metric = sort.key == SORT_COST || sort_key_compares(sort.key) ||
                            (sort.key == SORT_BODY && comparison_of(columns->view->profile));
    sort.metric = has_metric ? sort.metric : columns->view->sort.metric;
    sort.cost = column->statistic ? columns->view->sort.cost : sort.cost;
    return sort;
}

bool columns_is_sorted_by(const struct columns *columns, const struct column *column)
{
    const struct sort own = columns_sort_of(columns, column), *sort = &columns->view->sort;
    return column->kind == COLUMN_VALUE && own.key == sort->key && own.metric == sort->metric &&
           own.cost == sort->cost && sort_is_of_body(own) == sort_is_of_body(*sort) &&
           (own.key != SORT_DERIVED || own.index == sort->index);
}

static int width_of(const struct columns *columns, const struct column *column)
{
    struct profile *profile = columns->view->profile;
    if (sort_key_compares(column->value.key))
        return CHANGE_WIDTH;
    if (!column->statistic)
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

static void add(struct columns *columns, struct column column)
{
    columns->all = memory_grow(columns->all, &columns->capacity, columns->count + 1, sizeof column);
    columns->all[columns->count++] = column;
}

static void add_pair(struct columns *columns, struct sort value)
{
    for (value.cost = INCLUSIVE; value.cost <= EXCLUSIVE; value.cost++)
        add(columns, (struct column){ .value = value });
}

/* Of the runs from `first` to before `end`, and their changes. */
static void add_bodies(struct columns *columns, uint32_t first, uint32_t end)
{
    const struct comparison *comparison = comparison_of(columns->view->profile);
    const struct sort body = { .cost = EXCLUSIVE, .key = SORT_BODY };
    for (uint32_t metric = first; metric < end; metric++)
        add(columns, (struct column){ .value = comparison_cost(body, metric) });
    for (uint32_t metric = first + 1; metric < end; metric++)
        for (enum sort_key key = SORT_CHANGE;
             key <= (comparison->has_scaling ? SORT_WEAK : SORT_RATIO); key++)
            add(columns, (struct column){ .value = comparison_change(body, metric, key) });
}

/* Of a comparison, only the runs' copies of the metric that is sorted by. */
static void list_all(struct columns *columns)
{
    const struct view *view = columns->view;
    const struct comparison *comparison = comparison_of(view->profile);
    const uint32_t first = comparison ? comparison_baseline(comparison, view->sort.metric) : 0,
                   end = comparison ? first + comparison->run_count
                                    : (uint32_t)profile_overview(view->profile)->metric_count;
    const struct lens *lens = &columns->workspace->lens;
    columns->count = 0;
    for (uint32_t metric = first; metric < end; metric++)
        add_pair(columns, (struct sort){ .metric = metric });
    for (uint32_t metric = first + 1; comparison && metric < end; metric++)
        for (enum sort_key key = SORT_CHANGE;
             key <= (comparison->has_scaling ? SORT_WEAK : SORT_RATIO); key++)
            add_pair(columns, (struct sort){ metric, .key = key });
    for (uint32_t i = 0; i < view->derived_count; i++)
        add_pair(columns, (struct sort){ .key = SORT_DERIVED, .index = i });
    if (view->type == view_type_named("loops"))
        add_bodies(columns, first, comparison ? end : 1);
    for (size_t i = 0; i < LENGTH(statistics); i++)
        add(columns, (struct column){ statistics[i].kind,
                                      { .key = statistics[i].key },
                                      .statistic = &statistics[i] });
    for (struct column *column = columns->all; column < columns->all + columns->count; column++) {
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
    if (columns_is_sorted_by(columns, column))
        return -1;
    if (column->is_hidden || (column->statistic && !columns->shows_stats))
        return UNWANTED;
    if (column->statistic)
        return column->statistic->need;
    const struct comparison *comparison = comparison_of(columns->view->profile);
    if (comparison && column->value.key != SORT_DERIVED) {
        const bool is_compared = column->value.metric == sort->metric ||
                                 comparison_letter(comparison, column->value.metric) == 'A';
        const bool is_body = sort_is_of_body(column->value);
        return is_body != sort_is_of_body(*sort) || !(is_body || is_same_cost) ? NEED_LEAST
               : !is_compared
                   ? (sort_key_compares(column->value.key) ? NEED_DERIVED : NEED_OTHER_COST)
               : column->value.key <= SORT_RATIO ? NEED_COST
                                                 : NEED_NEWEST_DERIVED;
    }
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

static int width_for(const struct columns *columns, int need)
{
    int width = 0;
    for (size_t i = 0; i < columns->count; i++)
        width += need_of(columns, &columns->all[i]) == need ? columns->all[i].width : 0;
    return width;
}

/* Another metric comes with both its costs or not at all. */
static int fill(struct columns *columns, int room)
{
    for (int need = -1; need < UNWANTED; need++) {
        if (need == NEED_LEAST && comparison_of(columns->view->profile) &&
            room < width_for(columns, need))
            break; /* the other costs come for all runs or for none */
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
    const struct comparison *comparison = comparison_of(view->profile);
    columns->shows_stats =
        !comparison && (view->type->has_stats || workspace_is(workspace, SET_STATS, "on"));
    columns->shows_percent = !comparison && !workspace_is(workspace, SET_NUMBERS, "values");
    columns->shows_amounts =
        !columns->shows_percent || (workspace_is(workspace, SET_NUMBERS, "both") &&
                                    width >= (columns->shows_stats ? WIDE : NARROW));
    list_all(columns);
    const int names = columns->shows_stats ? NAME_WIDTH_BESIDE_STATS + width / WIDE * 17
                      : comparison && comparison->has_scaling ? NAME_WIDTH_BESIDE_STATS
                      : width < 2 * NAME_WIDTH                ? width / 2
                                                              : NAME_WIDTH;
    const bool needs_bar = workspace_is(workspace, SET_BARS, "on");
    const int room = fill(columns, width - names - 1 - needs_bar * COLUMNS_BAR_WIDTH);
    columns->shows_bar = needs_bar || (workspace_is(workspace, SET_BARS, "wide") && width >= WIDE &&
                                       room >= 2 * COLUMNS_BAR_WIDTH);
    columns->width = 0;
    for (size_t i = 0; i < columns->count; i++) {
        columns->all[i].x = columns->width;
        columns->width += columns->all[i].is_shown ? columns->all[i].width : 0;
    }
    columns->width += columns->shows_bar * COLUMNS_BAR_WIDTH;
}

void columns_free(struct columns *columns)
{
    free(columns->all);
}

static struct sort sort_by_name(const struct columns *columns)
{
    return comparison_change(columns->view->sort, columns->view->sort.metric, SORT_NAME);
}

struct sort columns_next_sort(const struct columns *columns, int direction)
{
    size_t current = 0;
    while (current < columns->count && !columns_is_sorted_by(columns, &columns->all[current]))
        current++;
    for (size_t step = 0;; step++) {
        const size_t i = search_order(current, columns->count + 1, direction, step);
        if (i == columns->count)
            return sort_by_name(columns);
        if (columns->all[i].kind == COLUMN_VALUE && need_of(columns, &columns->all[i]) != UNWANTED)
            return columns_sort_of(columns, &columns->all[i]);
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
            sort = columns_sort_of(columns, column);
            is_current = columns_is_sorted_by(columns, column);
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
    if (sort_key_compares(sort->key))
        buffer_printf(out, "%s%s of ", sort_key_name(sort->key),
                      sort->key > SORT_RATIO ? " scaling loss" : "");
    for (size_t i = 0; i < LENGTH(statistics); i++)
        if (statistics[i].kind == COLUMN_VALUE && statistics[i].key == sort->key)
            buffer_printf(out, "%s of ", statistics[i].name);
    buffer_printf(out, "%s %s, %s first",
                  sort_is_of_body(*sort) ? "the body's" : cost_name(sort->cost),
                  sort->key == SORT_DERIVED ? view->derived[sort->index].name
                                            : columns_metric(columns, sort->metric)->name,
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
    if (column->statistic)
        buffer_printf(&item->remark, "%s%s",
                      columns->shows_stats ? "" : "after B: ", column->statistic->meaning);
    else if (column->value.key == SORT_BODY)
        buffer_printf(&item->remark, "a loop's own lines, and the code that is inlined there");
    else if (sort_key_compares(column->value.key))
        buffer_printf(&item->remark, "against run A");
    else if (column->value.key == SORT_COST)
        buffer_printf(&item->remark, "$%u: %s", (unsigned)column->value.metric + 1,
                      columns_metric(columns, column->value.metric)->description);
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
    if (column->is_hidden && columns_is_sorted_by(columns, column))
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
