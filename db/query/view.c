#include "db/query/view.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/rows.h"

const struct view_type *const view_types[] = {
    &top_down_view, &bottom_up_view, &flat_view,     &functions_view, &loops_view,
    &lines_view,    &modules_view,   &hot_path_view, &threads_view,   &tracks_view,
};
const size_t view_type_count = LENGTH(view_types);

const struct view_type *view_type_named(const char *name)
{
    for (size_t i = 0; i < view_type_count; i++)
        if (strcmp(view_types[i]->name, name) == 0)
            return view_types[i];
    return NULL;
}

void view_add_column(struct view *view, const char *name, const char *suffix)
{
    char *title = arena_new(&view->arena, strlen(name) + strlen(suffix) + 1);
    stpcpy(stpcpy(title, name), suffix);
    view->columns = memory_grow(view->columns, &view->column_capacity, view->column_count + 1,
                                sizeof *view->columns);
    view->columns[view->column_count++] = title;
}

struct view *view_create(const struct view_type *type, struct profile *profile)
{
    struct view *view = memory_new(1, sizeof *view);
    *view = (struct view){ .type = type,
                           .profile = profile,
                           .sort.cost = type->first_sort,
                           .db = profile_database(profile),
                           .metric_count = profile_overview(profile)->metric_count,
                           .sort_generation = 1 };
    (type->add_columns ? type->add_columns : code_add_columns)(view);
    view->root = row_create(view, NULL, &(struct row_key){ .kind = KIND_ROOT });
    view->root->has_children = view->root->is_open = true;
    row_add(view, view->root, 0);
    return view;
}

void view_destroy(struct view *view)
{
    if (!view)
        return;
    arena_free(&view->arena);
    buffer_free(&view->text);
    free(view->columns);
    free(view);
}

void view_sort(struct view *view, struct sort sort)
{
    view->sort = sort;
    view->sort_generation++;
}

struct cell view_cell(struct view *view, const struct row *row, size_t column)
{
    return (view->type->cell ? view->type->cell : code_cell)(view, row, column);
}

struct cell amount_cell(const struct view *view, uint32_t metric, uint64_t amount)
{
    const struct metric *about = &profile_overview(view->profile)->metrics[metric];
    return (struct cell){
        .type = CELL_AMOUNT, .number = amount, .unit = about->unit, .decimals = about->decimals
    };
}

struct cell view_ratio(const struct view *view, const struct row *row, size_t ratio, enum cost cost)
{
    const uint64_t above = row->values[value_index(view->ratios[ratio].numerator, cost)];
    const uint64_t below = row->values[value_index(view->ratios[ratio].denominator, cost)];
    return below ? (struct cell){ .type = CELL_REAL, .real = (double)above / (double)below }
                 : (struct cell){ .type = CELL_EMPTY };
}

static int compare_rows(const void *left, const void *right, void *opaque)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    const struct sort *sort = opaque;
    const size_t first = value_index(sort->metric, sort->cost), second = first ^ 1;
    const size_t index = a->values[first] != b->values[first] ? first : second;
    const int order = COMPARE(b->values[index], a->values[index]);
    if (order)
        return sort->ascending ? -order : order;
    /* Scopes are in canonical order, so ties do not depend on what else was measured. */
    return a->scope != b->scope ? COMPARE(a->scope, b->scope) : COMPARE(a->serial, b->serial);
}

static bool is_shown(const struct view *view, const struct row *row)
{
    for (uint32_t metric = 0; metric < view->metric_count; metric++)
        if (row->values[value_index(metric, INCLUSIVE)])
            return true;
    return view->type->shape == SHAPE_TABLE;
}

static void load_children(struct view *view, struct row *row)
{
    if (row->has_children && !row->newest_child)
        view->type->load(view, row);
    for (const struct row *child = row->newest_child; child; child = child->next_sibling)
        row->child_count += is_shown(view, child);
    row->children = arena_new(&view->arena, row->child_count * sizeof *row->children);
    size_t left = row->child_count;
    for (struct row *child = row->newest_child; child; child = child->next_sibling)
        if (is_shown(view, child))
            row->children[--left] = child;
    row->has_children = row->child_count > 0;
}

struct row *const *view_children(struct view *view, struct row *row, size_t *count)
{
    if (!row->sorted_for)
        load_children(view, row);
    if (row->sorted_for != view->sort_generation && view->type->shape != SHAPE_TABLE)
        qsort_r(row->children, row->child_count, sizeof *row->children, compare_rows, &view->sort);
    row->sorted_for = view->sort_generation;
    *count = row->child_count;
    return row->children;
}

static enum cost weighing_cost(const struct view *view, const struct row *row)
{
    const uint32_t from = view->type->inclusive_from_depth;
    return !row->depth || (from && row->depth >= from) ? INCLUSIVE : view->sort.cost;
}

uint64_t view_weight(const struct view *view, const struct row *row)
{
    return row->values[value_index(view->sort.metric, weighing_cost(view, row))];
}

struct row *row_hottest_child(const struct view *view, const struct row *row)
{
    struct row *hottest = NULL;
    for (struct row *child = row->newest_child; child; child = child->next_sibling)
        if (!hottest || view_weight(view, child) >= view_weight(view, hottest))
            hottest = child;
    if (!hottest || !view_weight(view, hottest))
        return NULL;
    const uint64_t own = row->values[value_index(view->sort.metric, weighing_cost(view, hottest))];
    return !row->depth || view_weight(view, hottest) >= own - own / 2 ? hottest : NULL;
}

struct row *view_hot_child(struct view *view, struct row *row)
{
    size_t count;
    view_children(view, row, &count);
    return row_hottest_child(view, row);
}

struct row *view_main_row(struct view *view)
{
    const uint32_t context = view->type == &top_down_view ? profile_main_context(view->profile) : 0;
    size_t count = 0;
    struct row *const *rows = context ? view_children(view, view->root, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (rows[i]->subject == context)
            return rows[i];
    return view->root;
}

static void walk_push(struct walk *walk, struct row *row)
{
    walk->pending = memory_grow(walk->pending, &walk->capacity, walk->count + 1, sizeof row);
    walk->pending[walk->count++] = row;
}

struct walk walk_start(struct view *view, struct row *top)
{
    struct walk walk = { .view = view };
    walk_push(&walk, top);
    return walk;
}

struct row *walk_next(struct walk *walk)
{
    return walk->count ? walk->pending[--walk->count] : NULL;
}

void walk_descend(struct walk *walk, struct row *row)
{
    size_t count;
    struct row *const *children = view_children(walk->view, row, &count);
    while (count)
        walk_push(walk, children[--count]);
}

void walk_end(struct walk *walk)
{
    free(walk->pending);
}
