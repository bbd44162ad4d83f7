#include "viewer/page.h"

#include <string.h>

static void keep_in_range(struct page *page)
{
    if (page->top > page->line_count - page->height)
        page->top = page->line_count - page->height;
    if (page->top < 0)
        page->top = 0;
}

int page_line_count(const char *text)
{
    int count = 0;
    for (const char *c = text; *c; c++)
        count += *c == '\n';
    return count;
}

void page_draw(struct page *page, struct area area, char *text)
{
    page->height = area.height;
    page->line_count = page_line_count(text);
    keep_in_range(page);
    area_take_left(&area, page->style != PAGE_VERBATIM);
    int number = 0;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        struct pen pen = pen_at(area, number - page->top, STYLE_PLAIN);
        pen_write(&pen, page->style == PAGE_HEADINGS && *line != ' ' ? STYLE_STRONG : STYLE_PLAIN,
                  line);
    }
}

void page_scroll(struct page *page, enum action action)
{
    page->top += action_rows(action, page->height, page->line_count);
    keep_in_range(page);
}
