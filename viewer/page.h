/* A page of text that scrolls, shown in place of a pane. */
#ifndef VIEWER_PAGE_H
#define VIEWER_PAGE_H

#include "viewer/draw.h"
#include "viewer/keys.h"

struct page {
    int top, height, line_count;
};

/* `text` is cut into lines in place. Those that are not indented are headings, if `headings`. */
void page_draw(struct page *page, struct area area, char *text, bool headings);
void page_scroll(struct page *page, enum action action);

#endif
