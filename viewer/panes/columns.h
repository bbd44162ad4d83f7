/* The columns of numbers in a profile pane: which there are, which fit, and how they are drawn. */
#ifndef VIEWER_PANES_COLUMNS_H
#define VIEWER_PANES_COLUMNS_H

#include "viewer/workspace.h"

struct column {
    enum column_kind { COLUMN_VALUE, COLUMN_MIN_AT, COLUMN_MAX_AT, COLUMN_CHART } kind;
    struct sort value; /* a statistic's is only its key */
    bool is_statistic, is_hidden, is_shown;
    int x, width;
};

/* Start zeroed. */
struct columns {
    struct workspace *workspace;
    struct view *view;
    struct column *all;
    size_t count, capacity;
    bool shows_amounts, shows_percent, shows_bar, shows_stats;
    int width; /* of those shown, with the bar */
};

/* Shows as many as leave room for names, and always the one that is sorted by. */
void columns_choose(struct columns *columns, struct workspace *workspace, struct view *view,
                    int width);
void columns_free(struct columns *columns);
/* Takes one or two rows from the area, and returns a pen on the last, after the titles. */
struct pen columns_draw_titles(const struct columns *columns, struct area *area);
void columns_draw_row(const struct columns *columns, struct pen *pen, const struct row *row);

/* The sort by the next (1) or previous (-1) column that is not hidden; names come last. */
struct sort columns_next_sort(const struct columns *columns, int direction);
/* The sort by the column at `x`: the other way, if it is the current one. */
struct sort columns_sort_at(const struct columns *columns, int x);
void columns_describe_sort(const struct columns *columns, struct buffer *out);

/* Its state is a struct columns. */
extern const struct menu_type columns_menu;

#endif
