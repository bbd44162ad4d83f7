#include "viewer/pane.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/report/report.h"
#include "viewer/page.h"

enum { TALLEST_DETAILS = 17 };

size_t pane_draw_kinds(struct area area, const char *const *names, size_t count, size_t current,
                       int x)
{
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    size_t found = count, first = current;
    for (int used = (int)text_width(names[current]) + 2;
         first && (used += (int)text_width(names[first - 1]) + 2) <= area.width;)
        first--;
    for (size_t i = first; i < count; i++) {
        const int start = pen.x;
        pen_printf(&pen, i == current ? STYLE_STRONG : STYLE_DIM, i == current ? "[%s]" : " %s ",
                   names[i]);
        found = x >= start && x < pen.x ? i : found;
    }
    return found;
}

bool pane_click_kinds(struct area area, const char *const *names, size_t count, size_t *current,
                      struct mouse mouse)
{
    if (mouse.action != MOUSE_PRESS || !area_holds(area, mouse.y, mouse.x))
        return false;
    const size_t kind = pane_draw_kinds(area, names, count, *current, mouse.x);
    *current = kind < count ? kind : *current;
    return true;
}

struct area pane_take_details(struct area *area, size_t rows)
{
    const int most = area->height < PANE_HEIGHT_FOR_DETAILS || !rows ? 0
                     : area->height / 2 < TALLEST_DETAILS            ? area->height / 2
                                                                     : TALLEST_DETAILS;
    return area_take_bottom(area, rows < (size_t)most ? (int)rows + 1 : most);
}

void pane_draw_excuse(struct area area, const char *headline, const char *advice)
{
    struct buffer text = { 0 };
    area_take_top(&area, 1);
    struct pen pen = pen_at(area_take_top(&area, 1), 0, STYLE_PLAIN);
    pen_printf(&pen, STYLE_STRONG, " %s", headline);
    report_paragraph(&text, "", advice, area.width > 2 ? (unsigned)area.width - 2 : 1);
    page_draw(&(struct page){ 0 }, area, buffer_text(&text));
    buffer_free(&text);
}

void pane_draw_failure(struct area area, const struct error *err)
{
    const char *end = strchrnul(err->text, '\n');
    char *headline = memory_printf("%.*s.", (int)(end - err->text), err->text),
         *advice = memory_string(end + (*end != '\0'));
    *headline = (char)toupper((unsigned char)*headline);
    *advice = (char)toupper((unsigned char)*advice);
    pane_draw_excuse(area, headline, advice);
    free(headline);
    free(advice);
}

void pane_draw_warning(struct area *area, const char *warning)
{
    struct pen pen = pen_at(area_take_bottom(area, warning != NULL), 0, STYLE_PLAIN);
    pen_printf(&pen, STYLE_NOTICE, " %s ", warning ? warning : "");
}
