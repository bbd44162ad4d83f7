/* A view's open rows as a list with a cursor, and the moves on it. Draws nothing. */
#ifndef VIEWER_PANES_TREE_H
#define VIEWER_PANES_TREE_H

#include "db/query/view.h"

enum { TREE_HISTORY = 64 };

struct tree {
    struct view *view; /* owned */
    struct row **rows;
    size_t count, capacity;
    size_t cursor;
    struct row *history[TREE_HISTORY]; /* where jumps came from */
    size_t history_count;
};

void tree_init(struct tree *tree, struct view *view);
void tree_free(struct tree *tree);

static inline struct row *tree_row(const struct tree *tree)
{
    return tree->rows[tree->cursor];
}

/* Lists the open rows anew, with the cursor on `row`, whose ancestors are opened. */
void tree_show(struct tree *tree, struct row *row);
void tree_move(struct tree *tree, long rows);
void tree_set_open(struct tree *tree, bool open);
/* Opens the rows below the cursor that have at least 1% of its cost. */
void tree_open_all(struct tree *tree);
void tree_close_all(struct tree *tree);
/* False if no child has half of the row's cost. */
bool tree_follow_hot_path(struct tree *tree);
/* Reaches collapsed rows, except for chains of callers, which only repeat the functions. */
bool tree_search(struct tree *tree, const char *text, int direction);
/* To where the latest jump came from, or else to the parent. */
void tree_go_back(struct tree *tree);

#endif
