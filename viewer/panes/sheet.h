/* A view that is a table, with a cursor, sorting, and the source of its row: part of a pane. */
#ifndef VIEWER_PANES_SHEET_H
#define VIEWER_PANES_SHEET_H

#include "db/report/grid.h"
#include "viewer/panes/code.h"

/* Start zeroed. */
struct sheet {
    struct workspace *workspace;
    struct view *view;
    bool is_spoilt; /* by cancelled work */
    struct row *const *rows;
    struct scroller list;
    size_t bookmark;
    char missed[PROMPT_SIZE]; /* what was not found since the bookmark was set */
    struct grid grid;
    int grid_width;
    size_t first_column;
    struct area titles;

    bool shows_source;
    struct view *calls; /* to find a row's source line */
    struct code code;
    char remark[64];
};

/* Catches up with the workspace. It keeps its order and cursor if the table is the same. */
void sheet_show(struct sheet *sheet, struct workspace *workspace, const char *view,
                struct view_options options);
void sheet_free(struct sheet *sheet);

/* The pane's key leads to the `next` table, if any. `enter` is for a pane's own use of that key. */
void sheet_hint(struct sheet *sheet, char key, const char *next, const char *enter);
/* Takes the lower part of the area, if the source is shown. */
void sheet_draw_source(struct sheet *sheet, struct area *area);
/* Its count of rows goes at the right end of `heading`, which keeps the rest. */
void sheet_draw(struct sheet *sheet, struct area *heading, struct area area);

/* At the cursor; NULL without any. */
const struct row *sheet_row(const struct sheet *sheet);
/* Moves to the first row that concerns it. */
bool sheet_find(struct sheet *sheet, const struct subject *wanted);

/* As a pane's. */
void sheet_act(struct sheet *sheet, enum action action);
void sheet_click(struct sheet *sheet, struct mouse mouse);
bool sheet_search(struct sheet *sheet, const struct pattern *pattern, int direction);
void sheet_bookmark(struct sheet *sheet, bool returns);
struct subject sheet_subject(struct sheet *sheet);
void sheet_explain(struct sheet *sheet, struct buffer *out, unsigned width);

#endif
