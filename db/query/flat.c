/* Flat: the program's own structure, module > file > function > loops, lines and calls. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/rows.h"

static struct row *find_function(struct view *view, struct row_finder *finder,
                                 const struct context *frame)
{
    const struct scope scope = database_scope(view->db, frame->scope);
    struct row *module =
        row_find(finder, view, view->root,
                 &(struct row_key){ .kind = KIND_MODULE, .subject = scope.module });
    struct row *file = row_find(finder, view, module,
                                &(struct row_key){ .kind = KIND_FILE, .subject = scope.file });
    return row_find_function(finder, view, file, frame);
}

static bool has_rows_below(struct database *db, uint32_t at)
{
    return database_context_end(db, at) > at + 1 &&
           database_context_kind(db, at + 1) != KIND_INSTRUCTION;
}

/* One pass makes every module, file and function. */
static void load_functions(struct view *view)
{
    struct database *db = view->db;
    const uint32_t count = (uint32_t)database_overview(db)->contexts;
    struct row **functions = memory_new(database_scope_count(db), sizeof *functions);
    struct row_finder finder = { 0 };
    for (uint32_t at = 1; at < count && progress_step("finding functions", at, count); at++) {
        if (!kind_is_frame(database_context_kind(db, at)))
            continue;
        const struct context frame = database_context(db, at);
        struct row *function = functions[frame.scope];
        if (!function ||
            function->kind > frame.kind) /* the first instance, or the first real one */
            function = functions[frame.scope] = find_function(view, &finder, &frame);
        function->has_children |= has_rows_below(db, at);
        row_add(view, function->parent->parent, at);
        row_add(view, function->parent, at);
        row_add(view, function, at);
    }
    row_finder_free(&finder);
    free(functions);
}

/* What lies right below all instances of a function or a loop. In a recursion those interleave. */
static void load_inside(struct view *view, struct row *host)
{
    struct database *db = view->db;
    struct buffer found = { 0 };
    for (const struct part *part = host->parts; part; part = part->next)
        for (uint64_t at = part->context + 1, end = database_context_end(db, part->context);
             at < end && database_context_kind(db, (uint32_t)at) != KIND_INSTRUCTION;
             at = database_context_end(db, (uint32_t)at))
            buffer_add(&found, &at, sizeof at);
    const size_t count = found.size / sizeof(uint64_t);
    memory_sort(found.bytes, count, sizeof(uint64_t), compare_keys);
    struct row_finder finder = { 0 };
    for (size_t i = 0; i < count && progress_step("adding up", i + 1, count); i++) {
        const uint32_t at = (uint32_t)((const uint64_t *)found.bytes)[i];
        const struct context context = database_context(db, at);
        struct row *row =
            kind_is_frame(context.kind)
                ? row_find_call(&finder, view, host, &context)
                : row_find(&finder, view, host,
                           &(struct row_key){ .kind = context.kind, .scope = context.scope });
        row->has_children |= !kind_is_frame(context.kind) && has_rows_below(db, at);
        row_add(view, row, at);
    }
    row_finder_free(&finder);
    buffer_free(&found);
}

static void load(struct view *view, struct row *row)
{
    if (row == view->root)
        load_functions(view);
    else
        load_inside(view, row);
}

const struct view_type flat_view = {
    .name = "flat",
    .summary = "modules, files, functions, loops and lines, whoever called them",
    .shape = SHAPE_TREE,
    .first_sort = EXCLUSIVE,
    .inclusive_from_depth = FLAT_FUNCTION_DEPTH + 1,
    .is_bulk = true,
    .load = load,
};
