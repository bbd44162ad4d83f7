/* A page of text that scrolls, shown in place of a pane. */
#ifndef VIEWER_PAGE_H
#define VIEWER_PAGE_H

#include "viewer/draw.h"
#include "viewer/keys.h"

struct page {
    enum {
        PAGE_TEXT,
        PAGE_HEADINGS, /* the lines that are not indented */
        PAGE_VERBATIM, /* without a margin, for copying */
    } style;
    int top, height, line_count;
};

int page_line_count(const char *text);
/* `text` is cut into lines in place. */
void page_draw(struct page *page, struct area area, char *text);
void page_scroll(struct page *page, enum action action);

#endif
