#include "viewer/panes/tree.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void tree_init(struct tree *tree, struct view *view)
{
    *tree = (struct tree){ .view = view };
    tree_show(tree, view->root);
}

void tree_free(struct tree *tree)
{
    view_destroy(tree->view);
    free(tree->rows);
}

void tree_show(struct tree *tree, struct row *target)
{
    for (struct row *above = target->parent; above; above = above->parent)
        above->is_open = true;
    tree->count = 0;
    struct walk walk = walk_start(tree->view, tree->view->root);
    for (struct row *row; (row = walk_next(&walk));) {
        if (row == target)
            tree->cursor = tree->count;
        tree->rows = memory_grow(tree->rows, &tree->capacity, tree->count + 1, sizeof row);
        tree->rows[tree->count++] = row;
        if (row->is_open)
            walk_descend(&walk, row);
    }
    walk_end(&walk);
}

static void jump(struct tree *tree, struct row *target)
{
    if (tree->history_count == TREE_HISTORY)
        memmove(tree->history, tree->history + 1, --tree->history_count * sizeof target);
    if (target != tree_row(tree))
        tree->history[tree->history_count++] = tree_row(tree);
    tree_show(tree, target);
}

void tree_go_back(struct tree *tree)
{
    if (tree->history_count)
        tree_show(tree, tree->history[--tree->history_count]);
    else if (tree_row(tree)->parent)
        tree_show(tree, tree_row(tree)->parent);
}

void tree_move(struct tree *tree, long rows)
{
    const long wanted = (long)tree->cursor + rows, last = (long)tree->count - 1;
    tree->cursor = (size_t)(wanted < 0 ? 0 : wanted > last ? last : wanted);
}

void tree_set_open(struct tree *tree, bool open)
{
    struct row *row = tree_row(tree);
    row->is_open = open || !row->parent;
    tree_show(tree, row);
}

void tree_open_all(struct tree *tree)
{
    struct row *top = tree_row(tree);
    const uint64_t least = view_weight(tree->view, top) / 100;
    struct walk walk = walk_start(tree->view, top);
    for (struct row *row; (row = walk_next(&walk));) {
        if (row == top || view_weight(tree->view, row) > least) {
            row->is_open = true;
            walk_descend(&walk, row);
        }
    }
    walk_end(&walk);
    tree_show(tree, top);
}

void tree_close_all(struct tree *tree)
{
    struct row *top = tree_row(tree);
    while (top->depth > 1)
        top = top->parent;
    for (size_t i = 1; i < tree->count; i++)
        tree->rows[i]->is_open = false;
    tree_show(tree, top);
}

bool tree_follow_hot_path(struct tree *tree)
{
    struct row *const start = tree_row(tree), *end = start;
    for (struct row *next; (next = view_hot_child(tree->view, end));)
        end = next;
    end->is_open = true;
    jump(tree, end);
    return end != start;
}

bool tree_search(struct tree *tree, const char *text, int direction)
{
    struct view *view = tree->view;
    struct row *first = NULL, *before = NULL, *after = NULL, *last = NULL;
    bool passed_cursor = false;
    struct walk walk = walk_start(view, view->root);
    for (struct row *row; !(after && direction > 0) && (row = walk_next(&walk));) {
        if (row->is_open || !view->type->shows_callers)
            walk_descend(&walk, row);
        const bool is_cursor = row == tree_row(tree);
        if (strcasestr(view_label(view, row).name, text)) {
            first = first ? first : row;
            last = row;
            if (passed_cursor && !after)
                after = row;
            else if (!passed_cursor && !is_cursor)
                before = row;
        }
        passed_cursor = passed_cursor || is_cursor;
    }
    walk_end(&walk);
    if (first)
        jump(tree, direction > 0 ? (after ? after : first) : before ? before : last);
    return first != NULL;
}
