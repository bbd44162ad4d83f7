/* The columns of numbers in a profile pane: which there are, which fit, and how they are drawn. */
#ifndef VIEWER_PANES_COLUMNS_H
#define VIEWER_PANES_COLUMNS_H

#include "viewer/workspace.h"

enum { COLUMNS_BAR_WIDTH = 11, STATISTIC_COUNT = 8 };

enum column_kind { COLUMN_VALUE, COLUMN_MIN_AT, COLUMN_MAX_AT, COLUMN_CHART };

struct statistic {
    enum column_kind kind;
    enum sort_key key;
    int need; /* 0 is the last to give way */
    const char *name, *title, *meaning;
};

struct column {
    enum column_kind kind;
    struct sort value;                 /* a statistic's is only its key */
    const struct statistic *statistic; /* or NULL */
    bool is_hidden, is_shown;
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

static inline const struct metric *columns_metric(const struct columns *columns, uint32_t metric)
{
    return &profile_overview(columns->view->profile)->metrics[metric];
}

/* Shows as many as leave room for names, and always the one that is sorted by. */
void columns_choose(struct columns *columns, struct workspace *workspace, struct view *view,
                    int width);
void columns_free(struct columns *columns);
/* Takes one or two rows from the area, and returns a pen on the last, after the titles. */
struct pen columns_draw_titles(const struct columns *columns, struct area *area);
void columns_draw_row(const struct columns *columns, struct pen *pen, const struct row *row);

struct sort columns_sort_of(const struct columns *columns, const struct column *column);
bool columns_is_sorted_by(const struct columns *columns, const struct column *column);
/* The sort by the next (1) or previous (-1) column that is not hidden; names come last. */
struct sort columns_next_sort(const struct columns *columns, int direction);
/* The sort by the column at `x`: the other way, if it is the current one. */
struct sort columns_sort_at(const struct columns *columns, int x);
void columns_describe_sort(const struct columns *columns, struct buffer *out);

/* Its state is a struct columns. */
extern const struct menu_type columns_menu;

#endif
