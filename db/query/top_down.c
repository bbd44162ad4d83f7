/* Top-down: the tree of contexts itself, and the hot path through it. */
#include "db/query/rows.h"

static void load(struct view *view, struct row *parent)
{
    struct database *db = view->db;
    const uint32_t end = database_context_end(db, parent->subject);
    for (uint32_t at = parent->subject + 1; at < end; at = database_context_end(db, at)) {
        const struct context context = database_context(db, at);
        if (context.kind == KIND_INSTRUCTION)
            break; /* they come last among siblings */
        struct row *row = row_create(
            view, parent,
            &(struct row_key){ .kind = context.kind,
                               .scope = context.scope,
                               .call_file = context.call_file,
                               .call_line = kind_is_frame(context.kind) ? context.call_line : 0,
                               .subject = at });
        row->has_children = database_context_end(db, at) > at + 1 &&
                            database_context_kind(db, at + 1) != KIND_INSTRUCTION;
        row_add(view, row, at);
    }
}

static void load_hottest(struct view *view, struct row *parent)
{
    load(view, parent);
    parent->newest_child = row_hottest_child(view, parent);
    if (parent->newest_child)
        parent->newest_child->next_sibling = NULL;
}

const struct view_type top_down_view = {
    .name = "top-down",
    .summary = "the tree of calls, loops and lines",
    .shape = SHAPE_TREE,
    .first_sort = INCLUSIVE,
    .inclusive_from_depth = 1,
    .load = load,
};

const struct view_type hot_path_view = {
    .name = "hot-path",
    .summary = "the costliest chain of calls and loops",
    .shape = SHAPE_TREE,
    .first_sort = INCLUSIVE,
    .inclusive_from_depth = 1,
    .load = load_hottest,
};
