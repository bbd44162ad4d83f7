#include "db/query/view.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/bulk.h"
#include "db/query/compare/comparison.h"
#include "db/query/gpu/views.h"
#include "db/query/mpi/views.h"
#include "db/query/omp/views.h"
#include "db/query/resources/views.h"
#include "db/query/rows.h"
#include "db/query/stacks.h"
#include "db/query/summary/summary.h"

const struct view_type *const view_types[] = {
    &summary_view,
    &top_down_view,
    &bottom_up_view,
    &flat_view,
    &functions_view,
    &loops_view,
    &lines_view,
    &modules_view,
    &hot_path_view,
    &balance_view,
    &butterfly_view,
    &flame_view,
    &source_view,
    &assembly_view,
    &timeline_view,
    &threads_view,
    &clusters_view,
    &tracks_view,
    &tables_view,
    &table_view,
    &mpi_ranks_view,
    &mpi_sites_view,
    &mpi_site_ranks_view,
    &mpi_sizes_view,
    &mpi_pairs_view,
    &mpi_pair_view,
    &mpi_waits_view,
    &mpip_view,
    &omp_view,
    &omp_regions_view,
    &omp_threads_view,
    &omp_waits_view,
    &gpu_view,
    &gpu_idle_view,
    &mem_view,
    &mem_peak_view,
    &leaks_view,
    &io_view,
    &io_sites_view,
    &io_sizes_view,
    &locks_view,
    &lock_paths_view,
    &lock_calls_view,
    &hosts_view,
    &processes_view,
    &affinity_view,
    &stacks_view,
};
const size_t view_type_count = LENGTH(view_types);

const struct view_type *view_type_named(const char *name)
{
    for (size_t i = 0; i < view_type_count; i++)
        if (strcmp(view_types[i]->name, name) == 0)
            return view_types[i];
    return NULL;
}

bool view_type_compares(const struct view_type *type)
{
    return type->shape != SHAPE_TABLE && !type->has_stats && type != &hot_path_view;
}

void view_add_column(struct view *view, const char *name, const char *suffix)
{
    char *title = arena_new(&view->arena, strlen(name) + strlen(suffix) + 1);
    stpcpy(stpcpy(title, name), suffix);
    view->columns = memory_grow(view->columns, &view->column_capacity, view->column_count + 1,
                                sizeof *view->columns);
    view->columns[view->column_count++] = title;
}

static void add_columns(struct view *view)
{
    const struct view_type *type = view->type;
    char *names = memory_string(type->columns ? type->columns : "");
    for (char *rest = names, *name; (name = strsep(&rest, " ")) && *name;)
        view_add_column(view, name, "");
    free(names);
    if (!type->columns)
        (type->add_columns ? type->add_columns : code_add_columns)(view);
}

struct view *view_create_with(const struct view_type *type, struct profile *profile,
                              const struct view_options *options)
{
    struct view *view = memory_new(1, sizeof *view);
    *view = (struct view){ .type = type,
                           .profile = profile_hold(profile),
                           .options = *options,
                           .sort = { .cost = type->first_sort, .key = type->first_key },
                           .hot_share =
                               lens_hot_share(options->lens ? options->lens : &(struct lens){ 0 }),
                           .db = profile_database(profile),
                           .metric_count = profile_overview(profile)->metric_count,
                           .sort_generation = 1 };
    if (comparison_of(profile) && view_type_compares(type))
        view->sort = (struct sort){ comparison_of(profile)->run_count - 1, type->first_sort,
                                    .key = SORT_CHANGE };
    view->options.with_stats |= type->has_stats;
    view->derived = profile_derived(profile, &view->derived_count);
    view->top = view->root = row_create(view, NULL, &(struct row_key){ .kind = KIND_ROOT });
    view->root->has_children = view->root->is_open = true;
    row_add(view, view->root, 0);
    add_columns(view);
    return view;
}

struct view *view_create(const struct view_type *type, struct profile *profile)
{
    return view_create_with(type, profile, &(struct view_options){ 0 });
}

void view_destroy(struct view *view)
{
    if (!view)
        return;
    profile_close(view->profile);
    arena_free(&view->arena);
    buffer_free(&view->text);
    free(view->lifted.children);
    free(view->code_columns);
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
    if (view->type->shape != SHAPE_TABLE)
        return code_cell(view, row, column);
    return view->type->cell ? view->type->cell(view, row, column)
                            : ((const struct cell *)row->detail)[column];
}

static bool is_shown(const struct view *view, const struct row *row)
{
    for (uint32_t metric = 0; metric < view->metric_count; metric++)
        if (row->values[value_index(metric, view->type->needs_own_cost ? EXCLUSIVE : INCLUSIVE)])
            return true;
    return view->type->shape == SHAPE_TABLE;
}

static void load_children(struct view *view, struct row *row)
{
    const bool is_bulk = view->type->is_bulk && row == view->root;
    if (is_bulk)
        bulk_begin(view);
    if (row->has_children && !row->newest_child && view->type->load)
        view->type->load(view, row);
    if (is_bulk)
        bulk_end(view);
    for (const struct row *child = row->newest_child; child; child = child->next_sibling)
        row->child_count += is_shown(view, child);
    row->children = arena_new(&view->arena, row->child_count * sizeof *row->children);
    size_t left = row->child_count;
    for (struct row *child = row->newest_child; child; child = child->next_sibling)
        if (is_shown(view, child))
            row->children[--left] = child;
    row->has_children = row->child_count > 0;
}

static struct row *const *sorted_children(struct view *view, struct row *row, size_t *count)
{
    if (!row->sorted_for)
        load_children(view, row);
    if (row->sorted_for != view->sort_generation)
        rows_sort(view, row->children, row->child_count);
    row->sorted_for = view->sort_generation;
    *count = row->child_count;
    return row->children;
}

struct row *const *view_children(struct view *view, struct row *row, size_t *count)
{
    return sorted_children(view, row == view->top && view->flatten ? &view->lifted : row, count);
}

/*
 * Replaces each row by its children. One without any stays. A call goes when it is lifted, since
 * the function that it calls is listed anyway. False if no row had children.
 */
static bool lift(struct view *view, struct row *list)
{
    struct buffer lifted = { 0 };
    bool has_changed = false;
    for (size_t i = 0, count; i < list->child_count; i++) {
        struct row *row = list->children[i];
        struct row *const *children = sorted_children(view, row, &count);
        const size_t before = lifted.size;
        for (size_t c = 0; c < count; c++)
            if (row->kind == KIND_FILE || !kind_is_frame(children[c]->kind) ||
                view->top != view->root)
                buffer_add(&lifted, &children[c], sizeof row);
        has_changed |= lifted.size > before;
        if (lifted.size == before)
            buffer_add(&lifted, &row, sizeof row);
    }
    free(list->children);
    list->children = (struct row **)lifted.bytes;
    list->child_count = (uint32_t)(lifted.size / sizeof(struct row *));
    return has_changed;
}

bool view_zoom(struct view *view, struct row *top, unsigned flatten)
{
    struct row *const before = view->top;
    struct row list = { .children = memory_new(1, sizeof top),
                        .child_count = 1,
                        .sorted_for = UINT32_MAX };
    bool ok = !flatten || view->type == &flat_view;
    view->top = list.children[0] = top;
    for (unsigned level = 0; ok && flatten && level <= flatten; level++)
        ok = lift(view, &list);
    free(ok ? view->lifted.children : list.children);
    view->top = ok ? top : before;
    if (ok) {
        view->lifted = list;
        view->flatten = flatten;
    }
    return ok;
}

static enum cost weighing_cost(const struct view *view, const struct row *row)
{
    const uint32_t from = view->type->inclusive_from_depth;
    return !row->depth || (from && row->depth >= from) ? INCLUSIVE : view->sort.cost;
}

static uint64_t weigh(const struct view *view, const struct row *row, enum cost cost)
{
    return sort_key_compares(view->sort.key) ? change_of(view, row, view->sort.metric, cost).size
                                             : row->values[value_index(view->sort.metric, cost)];
}

uint64_t view_weight(const struct view *view, const struct row *row)
{
    return weigh(view, row, weighing_cost(view, row));
}

static struct row *hot_enough(const struct view *view, const struct row *row, struct row *hottest)
{
    if (!hottest || !view_weight(view, hottest))
        return NULL;
    const uint64_t own = weigh(view, row, weighing_cost(view, hottest));
    return !row->depth ||
                   (long double)view_weight(view, hottest) >= (long double)own * view->hot_share
               ? hottest
               : NULL;
}

static struct row *hotter(const struct view *view, struct row *a, struct row *b)
{
    const int order = a ? COMPARE(view_weight(view, b), view_weight(view, a)) : 1;
    return order > 0 || (!order && b->serial < a->serial) ? b : a;
}

struct row *row_hottest_child(const struct view *view, const struct row *row)
{
    struct row *hottest = NULL;
    for (struct row *child = row->newest_child; child; child = child->next_sibling)
        hottest = hotter(view, hottest, child);
    return hot_enough(view, row, hottest);
}

struct row *view_hot_child(struct view *view, struct row *row)
{
    size_t count;
    struct row *const *children = view_children(view, row, &count), *hottest = NULL;
    for (size_t i = 0; i < count; i++)
        hottest = hotter(view, hottest, children[i]);
    return hot_enough(view, row, hottest);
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
    if (top == view->top)
        top->level = 0;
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
    while (count--) {
        children[count]->level = row->level + 1;
        walk_push(walk, children[count]);
    }
}

void walk_end(struct walk *walk)
{
    free(walk->pending);
}
