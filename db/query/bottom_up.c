/* Bottom-up: each function, and below it the chains of callers through which its cost arose. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/code.h"
#include "db/query/rows.h"

/* A stack of n frames has n * n / 2 chains of callers. Those of 4,096 calls of one function fit. */
enum { SHORT_CHAIN = 64, ROW_COST = 10, LONG_CHAINS_BUDGET = 10 * 1000 * 1000 };

/* A row's `detail`: the places in the tree where its chain occurs, in pre-order. */
struct instances {
    size_t count;
    struct instance {
        uint32_t callee;    /* the frame whose cost is shown */
        uint32_t outermost; /* the frame at the other end of the chain */
    } items[];
};

struct assignment {
    struct row *row;
    struct instance instance;
};

/* Gives each row its instances. `subject` counts them meanwhile. */
static void distribute(struct view *view, const struct assignment *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        list[i].row->subject++;
    for (size_t i = 0; i < count && progress_step("adding up", i, count); i++) {
        struct row *row = list[i].row;
        if (!row->detail)
            row->detail = arena_new(&view->arena, sizeof(struct instances) +
                                                      row->subject * sizeof(struct instance));
        struct instances *instances = row->detail;
        instances->items[instances->count++] = list[i].instance;
        row->has_children = row->has_children || frame_caller(view->db, list[i].instance.outermost);
        row_add(view, row, list[i].instance.callee);
    }
}

static size_t assign_functions(struct view *view, struct row_finder *finder,
                               struct assignment *list)
{
    size_t count = 0;
    const uint64_t contexts = database_overview(view->db)->contexts;
    for (uint32_t at = 1; at < contexts && progress_step("finding functions", at, contexts); at++) {
        if (!kind_is_frame(database_context_kind(view->db, at)))
            continue;
        const struct context frame = database_context(view->db, at);
        list[count++] =
            (struct assignment){ row_find_function(finder, view, view->root, &frame), { at, at } };
    }
    return count;
}

static size_t assign_callers(struct view *view, struct row_finder *finder, struct row *parent,
                             struct assignment *list)
{
    const struct instances *instances = parent->detail;
    size_t count = 0;
    for (size_t i = 0; i < instances->count; i++) {
        const struct instance instance = instances->items[i];
        const uint32_t caller = frame_caller(view->db, instance.outermost);
        if (!caller)
            continue;
        const struct context called = database_context(view->db, instance.outermost);
        struct context frame = database_context(view->db, caller);
        frame.call_file = called.call_file;
        frame.call_line = called.call_line;
        list[count++] = (struct assignment){ row_find_call(finder, view, parent, &frame),
                                             { instance.callee, caller } };
    }
    return count;
}

static void load(struct view *view, struct row *parent)
{
    const struct instances *instances = parent->detail;
    if (instances && parent->depth > SHORT_CHAIN &&
        (view->long_chain_cost += instances->count + ROW_COST) > LONG_CHAINS_BUDGET) {
        view->warning = "the stacks are too deep for bottom-up: chains of over 64 callers are cut";
        view->is_cut = true;
        return;
    }
    struct assignment *list = memory_new(
        instances ? instances->count : database_overview(view->db)->contexts, sizeof *list);
    struct row_finder finder = { 0 };
    distribute(view, list,
               instances ? assign_callers(view, &finder, parent, list)
                         : assign_functions(view, &finder, list));
    row_finder_free(&finder);
    free(list);
}

const struct view_type bottom_up_view = {
    .name = "bottom-up",
    .summary = "each function, and below it its callers",
    .shape = SHAPE_TREE,
    .first_sort = EXCLUSIVE,
    .shows_callers = true,
    .is_bulk = true,
    .load = load,
};
