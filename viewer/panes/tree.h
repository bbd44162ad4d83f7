/* A view's open rows as a list with a cursor, and the moves on it. Draws nothing. */
#ifndef VIEWER_PANES_TREE_H
#define VIEWER_PANES_TREE_H

#include "common/pattern.h"
#include "db/query/view.h"
#include "viewer/scroller.h"

enum { TREE_HISTORY = 64 };

struct tree_place {
    struct row *cursor, *top;
    unsigned flatten;
};

struct tree {
    struct view *view; /* owned */
    struct row **rows;
    size_t capacity;
    struct scroller list;
    struct tree_place history[TREE_HISTORY]; /* before each jump and zoom */
    size_t history_count;

    /* As of tree_bookmark. */
    struct tree_place bookmark;
    size_t bookmarked_top, bookmarked_history;
    struct buffer opened; /* the rows that jumps have opened since */
};

/* Replaces the view. If the one before is of the same type, all stays open and zoomed as it was. */
void tree_adopt(struct tree *tree, struct view *view);
void tree_free(struct tree *tree);

static inline struct row *tree_row(const struct tree *tree)
{
    return tree->rows[tree->list.cursor];
}

/* Lists the open rows anew, with the cursor on `row`. Opens and zooms out as far as that takes. */
void tree_show(struct tree *tree, struct row *row);
void tree_set_open(struct tree *tree, bool open);
/* False at the top. */
bool tree_go_up(struct tree *tree);
/* Opens the rows below the cursor that have at least 1% of its cost. */
void tree_open_all(struct tree *tree);
void tree_close_all(struct tree *tree);
/* False if no child has enough of the row's cost. */
bool tree_follow_hot_path(struct tree *tree);
/* As view_zoom. */
bool tree_zoom(struct tree *tree, struct row *top, unsigned flatten);
/* To the top before the latest zoom. False if it is not zoomed. */
bool tree_zoom_out(struct tree *tree);
/* Reaches collapsed rows, except for chains of callers, which only repeat the functions. */
bool tree_search(struct tree *tree, const struct pattern *pattern, int direction);
/* Notes how it stands, or returns to that. */
void tree_bookmark(struct tree *tree, bool returns);
/* To where the latest jump or zoom came from. False if there was none. */
bool tree_go_back(struct tree *tree);

#endif
