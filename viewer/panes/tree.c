#include "viewer/panes/tree.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/find.h"
#include "db/query/subject.h"

void tree_free(struct tree *tree)
{
    view_destroy(tree->view);
    buffer_free(&tree->opened);
    free(tree->rows);
}

/* False if the target is not among the rows; the cursor is then on the first. */
static bool list_rows(struct tree *tree, struct row *target)
{
    bool found = false;
    for (struct row *above = target->parent; above; above = above->parent) {
        if (!above->is_open)
            buffer_add(&tree->opened, &above, sizeof above);
        above->is_open = true;
    }
    tree->list.count = tree->list.cursor = 0;
    tree->view->top->is_open = true;
    struct walk walk = walk_start(tree->view, tree->view->top);
    for (struct row *row; (row = walk_next(&walk));) {
        if (row == target)
            tree->list.cursor = tree->list.count;
        found |= row == target;
        tree->rows = memory_grow(tree->rows, &tree->capacity, tree->list.count + 1, sizeof row);
        tree->rows[tree->list.count++] = row;
        if (row->is_open)
            walk_descend(&walk, row);
    }
    walk_end(&walk);
    return found;
}

void tree_show(struct tree *tree, struct row *target)
{
    if (!list_rows(tree, target)) {
        view_zoom(tree->view, tree->view->root, 0);
        list_rows(tree, target);
    }
}

static struct tree_place place_of(const struct tree *tree)
{
    return (struct tree_place){ tree_row(tree), tree->view->top, tree->view->flatten };
}

static void go_to(struct tree *tree, struct tree_place place)
{
    if (!view_zoom(tree->view, place.top, place.flatten))
        view_zoom(tree->view, place.top, 0);
    list_rows(tree, place.cursor);
}

static struct tree_place twin_place(struct twins *twins, struct tree_place place)
{
    return (struct tree_place){ twins_find(twins, place.cursor), twins_find(twins, place.top),
                                place.flatten };
}

void tree_adopt(struct tree *tree, struct view *view)
{
    struct tree_place place = { view->root, view->root, 0 };
    struct twins twins = { .view = view, .other = tree->view };
    const bool is_alike = tree->view && tree->view->type == view->type;
    for (size_t i = 0; is_alike && i < tree->list.count; i++)
        if (tree->rows[i]->is_open)
            twins_find(&twins, tree->rows[i])->is_open = true;
    if (is_alike)
        place = twin_place(&twins, place_of(tree));
    else
        tree->history_count = tree->list.top = 0;
    for (size_t i = 0; i < tree->history_count; i++)
        tree->history[i] = twin_place(&twins, tree->history[i]);
    twins_free(&twins);
    view_destroy(tree->view);
    tree->view = view;
    go_to(tree, place);
    tree_bookmark(tree, false);
}

static void remember(struct tree *tree, struct tree_place place)
{
    if (tree->history_count == TREE_HISTORY)
        memmove(tree->history, tree->history + 1, --tree->history_count * sizeof place);
    tree->history[tree->history_count++] = place;
}

static void jump(struct tree *tree, struct row *target)
{
    if (target != tree_row(tree))
        remember(tree, place_of(tree));
    tree_show(tree, target);
}

bool tree_go_back(struct tree *tree)
{
    if (!tree->history_count)
        return tree_zoom_out(tree);
    go_to(tree, tree->history[--tree->history_count]);
    return true;
}

void tree_bookmark(struct tree *tree, bool returns)
{
    struct row *const *opened = (struct row **)tree->opened.bytes;
    if (returns) {
        for (size_t i = 0; i < tree->opened.size / sizeof *opened; i++)
            opened[i]->is_open = false;
        go_to(tree, tree->bookmark);
        tree->list.top = tree->bookmarked_top;
        tree->history_count = tree->bookmarked_history;
    }
    tree->bookmark = place_of(tree);
    tree->bookmarked_top = tree->list.top;
    tree->bookmarked_history = tree->history_count;
    tree->opened.size = 0;
}

bool tree_zoom(struct tree *tree, struct row *top, unsigned flatten)
{
    const struct tree_place before = place_of(tree);
    if (!view_zoom(tree->view, top, flatten))
        return false;
    remember(tree, before);
    list_rows(tree, before.cursor);
    return true;
}

bool tree_zoom_out(struct tree *tree)
{
    struct view *view = tree->view;
    struct tree_place place = { tree_row(tree), view->root, 0 };
    if (view->top == view->root)
        return false;
    while (tree->history_count) {
        const struct tree_place *earlier = &tree->history[--tree->history_count];
        if (earlier->top->depth < view->top->depth) {
            place = (struct tree_place){ place.cursor, earlier->top, earlier->flatten };
            break;
        }
    }
    go_to(tree, place);
    return true;
}

void tree_set_open(struct tree *tree, bool open)
{
    struct row *row = tree_row(tree);
    row->is_open = open;
    tree_show(tree, row);
}

bool tree_go_up(struct tree *tree)
{
    const uint32_t level = tree_row(tree)->level;
    while (level && tree_row(tree)->level >= level)
        tree->list.cursor--;
    return level > 0;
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
    while (tree_row(tree)->level > 1)
        tree_go_up(tree);
    for (size_t i = 1; i < tree->list.count; i++)
        tree->rows[i]->is_open = false;
    tree_show(tree, tree_row(tree));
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

bool tree_search(struct tree *tree, const struct pattern *pattern, int direction)
{
    struct row *found = find_next(tree->view, tree_row(tree), pattern, direction);
    if (found)
        jump(tree, found);
    return found != NULL;
}
