#include "viewer/page.h"

#include <string.h>

static void keep_in_range(struct page *page)
{
    if (page->top > page->line_count - page->height)
        page->top = page->line_count - page->height;
    if (page->top < 0)
        page->top = 0;
}

void page_draw(struct page *page, struct area area, char *text, bool headings)
{
    page->height = area.height;
    page->line_count = 0;
    for (const char *c = text; *c; c++)
        page->line_count += *c == '\n';
    keep_in_range(page);
    area_take_left(&area, 1);
    int number = 0;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        struct pen pen = pen_at(area, number - page->top, STYLE_PLAIN);
        pen_write(&pen, headings && *line != ' ' ? STYLE_STRONG : STYLE_PLAIN, line);
    }
}

void page_scroll(struct page *page, enum action action)
{
    page->top += action_rows(action, page->height, page->line_count);
    keep_in_range(page);
}
