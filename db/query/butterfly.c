/* Butterfly: one function between its callers and its callees. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/rows.h"

/* To the row of the function in `named`, adds the cost of the frame at `at`. */
static void add(struct view *view, struct row_finder *finder, uint32_t group, uint32_t named,
                uint32_t at)
{
    const struct context frame = database_context(view->db, named);
    struct row *row =
        row_find(finder, view, view->root,
                 &(struct row_key){ .kind = KIND_INLINE, .scope = frame.scope, .subject = group });
    if (frame.kind == KIND_FUNCTION)
        row->kind = KIND_FUNCTION;
    row->group = group;
    row_add(view, row, at);
}

static void load(struct view *view, struct row *root)
{
    (void)root;
    struct database *db = view->db;
    const uint64_t count = database_overview(db)->contexts;
    database_load_tree(db, UINT32_MAX);
    uint32_t *frames = memory_new(count, sizeof *frames); /* each context's innermost */
    struct row_finder finder = { 0 };
    for (uint32_t at = 1; at < count && progress_step("adding up", at, count); at++) {
        const struct context context = database_context(db, at);
        const uint32_t caller = frames[at] = frames[context.parent];
        if (!kind_is_frame(context.kind))
            continue;
        frames[at] = at;
        if (context.scope == view->options.function)
            add(view, &finder, BUTTERFLY_FUNCTION, at, at);
        if (caller && context.scope == view->options.function)
            add(view, &finder, BUTTERFLY_CALLER, caller, at);
        if (caller && database_context(db, caller).scope == view->options.function)
            add(view, &finder, BUTTERFLY_CALLEE, at, at);
    }
    row_finder_free(&finder);
    free(frames);
}

const struct view_type butterfly_view = {
    .name = "butterfly",
    .summary = "one function's cost by caller, and that of its callees",
    .shape = SHAPE_LIST,
    .first_sort = INCLUSIVE,
    .needs_function = true,
    .groups = { "caller", "function", "callee" },
    .load = load,
};
