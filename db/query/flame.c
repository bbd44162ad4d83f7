/* The flame graph as a table. */
#include "db/query/call_tree.h"
#include "db/query/rows.h"
#include "db/query/subject.h"

static void load_flame(struct view *view, struct row *root)
{
    struct call_tree tree;
    call_tree_create(&tree, view->profile, view->sort.metric, true);
    const struct subject *mark = &view->options.mark;
    const uint32_t context =
        mark->context || !mark->scope
            ? mark->context
            : subject_costliest_context(view->profile, view->sort.metric, mark->scope);
    const struct call_node *top = &tree.nodes[tree.node_of[context]];
    root->values[value_index(view->sort.metric, INCLUSIVE)] = top->inclusive;
    for (const struct call_node *node = top; node < top + top->size; node++) {
        if (!node->inclusive)
            continue;
        struct row *row = table_add(view);
        struct cell *cells = row->detail;
        row->values[value_index(view->sort.metric, INCLUSIVE)] = node->inclusive;
        cells[0] = number_cell(node->depth - top->depth);
        cells[1] = text_cell(view_keep(view, node->name));
        cells[2] = amount_cell(view, view->sort.metric, node->inclusive);
        cells[3] = amount_cell(view, view->sort.metric, node->own);
    }
    call_tree_free(&tree);
}

const struct view_type flame_view = {
    .name = "flame",
    .summary = "the flame graph's calls and loops, merged by name",
    .shape = SHAPE_TABLE,
    .inclusive_from_depth = 1,
    .columns = "depth name inclusive exclusive",
    .load = load_flame,
};
