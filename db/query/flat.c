/* Flat: the program's own structure, module > file > function > loops, lines and calls. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/rows.h"

enum { FUNCTION_DEPTH = 3 };

/* Returns the function's row. */
static struct row *add_frame(struct view *view, struct row_finder *finder, uint32_t at,
                             const struct context *frame)
{
    const struct scope scope = database_scope(view->db, frame->scope);
    struct row *module =
        row_find(finder, view, view->root,
                 &(struct row_key){ .kind = KIND_MODULE, .subject = scope.module });
    struct row *file = row_find(finder, view, module,
                                &(struct row_key){ .kind = KIND_FILE, .subject = scope.file });
    struct row *function = row_find_function(finder, view, file, frame);
    row_add(view, module, at);
    row_add(view, file, at);
    row_add(view, function, at);
    return function;
}

/* Called for the root only: one pass makes every row. */
static void load(struct view *view, struct row *root)
{
    (void)root;
    const uint32_t count = (uint32_t)database_overview(view->db)->contexts;
    struct row **row_of = memory_new(count, sizeof *row_of); /* where a context's children go */
    struct row_finder finder = { 0 };
    for (uint32_t at = 1; at < count && progress_step("adding up", at, count); at++) {
        if (database_context_kind(view->db, at) == KIND_INSTRUCTION)
            continue;
        const struct context context = database_context(view->db, at);
        struct row *host = row_of[context.parent];
        if (kind_is_frame(context.kind)) {
            row_of[at] = add_frame(view, &finder, at, &context);
            if (host)
                row_add(view, row_find_call(&finder, view, host, &context), at);
        } else if (host) {
            row_of[at] =
                row_find(&finder, view, host,
                         &(struct row_key){ .kind = context.kind, .scope = context.scope });
            row_add(view, row_of[at], at);
        }
    }
    row_finder_free(&finder);
    free(row_of);
}

const struct view_type flat_view = {
    .name = "flat",
    .summary = "modules, files, functions, loops and lines, whoever called them",
    .shape = SHAPE_TREE,
    .first_sort = EXCLUSIVE,
    .inclusive_from_depth = FUNCTION_DEPTH + 1,
    .load = load,
};
