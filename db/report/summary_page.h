/* The view `summary` as lines, which `db report` prints and the viewer draws. */
#ifndef DB_REPORT_SUMMARY_PAGE_H
#define DB_REPORT_SUMMARY_PAGE_H

#include "db/query/summary/summary.h"

enum { SUMMARY_LEAD = 7 }; /* columns */

struct summary_page {
    struct summary_line {
        const char *lead, *text;
        const struct row *row; /* on the first line of one that leads to another view */
        bool is_strong;
    } * lines;
    size_t count, capacity;
    struct arena arena;
};

/* It leaves out what is least important until it has at most `height` lines, if it can. */
void summary_page_create(struct summary_page *page, struct view *view, unsigned width,
                         size_t height);
void summary_page_free(struct summary_page *page);
/* An item, which may be NULL, in full; and what the page's figures mean. */
void explain_summary(struct buffer *out, const struct item *item, unsigned width);

#endif
