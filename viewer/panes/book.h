/* A pane whose pages are tables. */
#ifndef VIEWER_PANES_BOOK_H
#define VIEWER_PANES_BOOK_H

#include "viewer/pane.h"

struct book_page {
    const char *name; /* NULL after the last */
    const char *view;
    const char *table;   /* for the view `table`. The page is left out if the run lacks it. */
    size_t first_column; /* that it shows when it is opened */
    /* Optional: takes rows from the bottom of the area. */
    void (*draw_details)(struct view *view, const struct row *row, struct area *area);
};

/* For a pane's `create`. The pages and their texts are copied. */
void *book_create(const struct pane_type *type, const struct book_page *pages,
                  struct workspace *workspace);
/* Likewise, for one more page. `table` is the number of the table that it shows, if any. */
void book_add(void *book, const struct book_page *page, uint32_t table);
/* Turns to the first row that concerns it, on the pages of that view. Else nothing moves. */
bool book_find(void *book, const char *view, const struct subject *wanted);

/* These fit a pane's type as they are. */
void book_destroy(void *book);
void book_draw(void *book, struct area area);
void book_act(void *book, enum action action);
void book_click(void *book, struct mouse mouse);
void book_abandon(void *book);
bool book_search(void *book, const struct pattern *pattern, int direction);
void book_bookmark(void *book, bool returns);
struct subject book_subject(void *book);
bool book_show(void *book, const struct subject *wanted);
void book_explain(void *book, struct buffer *out, unsigned width);
void book_describe(void *book, struct request *request, struct lens *lens);

/* All but `create` and `show`. */
#define BOOK_FUNCTIONS                                                                             \
    .keys = KEYS_TABLE, .destroy = book_destroy, .draw = book_draw, .act = book_act,               \
    .click = book_click, .abandon = book_abandon, .search = book_search,                           \
    .bookmark = book_bookmark, .subject = book_subject, .explain = book_explain,                   \
    .describe = book_describe

#endif
