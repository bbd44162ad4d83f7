/* Fits a table's columns into a width. */
#ifndef DB_REPORT_GRID_H
#define DB_REPORT_GRID_H

#include "db/query/view.h"

enum { GRID_GAP = 2 };

struct grid {
    struct view *view;
    struct grid_column {
        size_t width;
        bool is_text;
    } * columns;
    size_t fitting; /* the first so many */
};

/* Wide texts give way until all columns fit, or they are narrow. */
void grid_create(struct grid *grid, struct view *view, size_t width);
void grid_free(struct grid *grid);
/* Appends a cell, or for a NULL row the title, at its column's width. */
void grid_cell(const struct grid *grid, struct buffer *out, const struct row *row, size_t column);

#endif
