#include "viewer/frame.h"

#include <stdio.h>
#include <string.h>

enum { LEAST_TITLE = 12 };

static bool has_tab(const struct frame *frame, size_t pane)
{
    return pane == frame->current || !frame->panes[pane]->has_data ||
           frame->panes[pane]->has_data(frame->workspace);
}

size_t frame_next_tab(const struct frame *frame, int direction)
{
    size_t pane = frame->current;
    do
        pane = (pane + frame->pane_count + (size_t)direction) % frame->pane_count;
    while (!has_tab(frame, pane));
    return pane;
}

static int tabs_width(const struct frame *frame, size_t first, bool is_short)
{
    int width = 1;
    for (size_t i = first; i < frame->pane_count; i++)
        if (has_tab(frame, i))
            width += 4 - is_short +
                     (int)strlen(is_short && i != frame->current ? frame->panes[i]->short_title
                                                                 : frame->panes[i]->title);
    return width + is_short;
}

static size_t draw_tabs(const struct frame *frame, struct pen *pen, int x)
{
    const bool is_short = tabs_width(frame, 0, false) > pen_room(pen);
    size_t found = frame->pane_count, first = 0;
    while (first < frame->current && tabs_width(frame, first, true) > pen_room(pen))
        first++;
    for (size_t i = first; i < frame->pane_count; i++) {
        const int start = pen->x;
        const int key = frame->panes[i]->letter ? frame->panes[i]->letter : '1' + (int)i;
        if (!has_tab(frame, i))
            continue;
        if (i == frame->current)
            pen_printf(pen, STYLE_TAB, "[%c %s]", key, frame->panes[i]->title);
        else
            pen_printf(pen, STYLE_PLAIN, " %c %s%s", key,
                       is_short ? frame->panes[i]->short_title : frame->panes[i]->title,
                       is_short && i + 1 != frame->current ? "" : " ");
        found = x >= start && x < pen->x ? i : found;
    }
    return found;
}

static void draw_notice(const struct frame *frame, struct area *area, bool with_path)
{
    const struct workspace *workspace = frame->workspace;
    struct buffer text = { 0 };
    if (with_path)
        buffer_printf(&text, "%s  ", workspace->path);
    const size_t before = text.size;
    lens_describe(&workspace->lens, &text);
    if (text.size) {
        const char *hint = text.size == before ? "  D next "
                           : lens_agrees(&workspace->lens, &(struct lens){ 0 }, SET_RANK, SET_TIME)
                               ? "  L change "
                               : "  U whole run  L change ";
        struct pen pen =
            pen_at(area_take_top(area, 1), 0, text.size > before ? STYLE_NOTICE : STYLE_BAR);
        const int room = pen_room(&pen) - (int)strlen(hint) - 1;
        pen_write(&pen, STYLE_PLAIN, " ");
        pen_field(&pen, STYLE_PLAIN, buffer_text(&text), room > 20 ? room : pen_room(&pen),
                  CUT_MIDDLE);
        pen_write(&pen, STYLE_PLAIN, hint);
    }
    buffer_free(&text);
}

size_t frame_draw_top(const struct frame *frame, struct area *area, int x)
{
    const char *command = profile_overview(frame->workspace->profile)->command;
    const bool shows_path = frame->names_database || !*command;
    struct pen pen = pen_at(area_take_top(area, 1), 0, STYLE_BAR);
    const size_t found = draw_tabs(frame, &pen, x);
    const bool has_room = pen_room(&pen) > LEAST_TITLE;
    if (has_room) {
        pen_write(&pen, STYLE_PLAIN, " ");
        pen_field(&pen, STYLE_PLAIN, shows_path ? frame->workspace->path : command,
                  1 - pen_room(&pen), shows_path ? CUT_START : CUT_END);
    }
    draw_notice(frame, area, frame->names_database && !has_room);
    return found;
}

void frame_draw_status(const struct frame *frame, struct area area, const char *first_hints,
                       const char *hints)
{
    const size_t count = profile_overview(frame->workspace->profile)->note_count;
    struct pen pen = pen_at(area, 0, STYLE_BAR);
    char notes[48] = "";
    if (*frame->workspace->message) {
        pen_write(&pen, STYLE_PLAIN, " ");
        pen_field(&pen, STYLE_STRONG, frame->workspace->message, pen_room(&pen), CUT_MIDDLE);
        return;
    }
    if (count && area.width > 40)
        snprintf(notes, sizeof notes, " i: %zu note%s ", count, text_plural(count));
    pen.end -= (int)strlen(notes);
    pen_hints(&pen, first_hints);
    pen_hints(&pen, hints);
    pen.end += (int)strlen(notes);
    pen_field(&pen, STYLE_STRONG, notes, -pen_room(&pen), CUT_END);
}
