/* The flame graph as a table. */
#include "db/query/call_tree.h"
#include "db/query/rows.h"
#include "db/query/subject.h"

/* Several call sites make one node, so the costliest context need not be in it. */
static const struct call_node *costliest_node(const struct view *view, const struct call_tree *tree,
                                              uint32_t scope)
{
    struct database *db = profile_database(view->profile);
    const struct call_node *best = tree->nodes;
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++) {
        const struct call_node *node = &tree->nodes[tree->node_of[at]];
        if (database_context(db, at).scope == scope &&
            (best == tree->nodes || node->inclusive > best->inclusive))
            best = node;
    }
    return best;
}

static void load_flame(struct view *view, struct row *root)
{
    struct call_tree tree;
    call_tree_create(&tree, view->profile, view->sort.metric, true);
    const struct subject *mark = &view->options.mark;
    const struct call_node *top = mark->context || !mark->scope
                                      ? &tree.nodes[tree.node_of[mark->context]]
                                      : costliest_node(view, &tree, mark->scope);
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
