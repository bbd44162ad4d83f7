#include "viewer/frame.h"

#include <stdio.h>
#include <string.h>

#include "db/query/compare/comparison.h"

enum { LEAST_TITLE = 12, ALWAYS_NAMED = 4 };

static bool is_numbered(const struct pane_type *type)
{
    return type->key >= '1' && type->key <= '9';
}

static bool has_tab(const struct frame *frame, size_t pane)
{
    if (comparison_of(frame->workspace->profile))
        return frame->panes[pane]->compares;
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

/* So that the panes of collectors stay in sight, the last numbered ones give up their names. */
struct shortening {
    bool is_short;
    size_t first_bare;
};

static const char *tab_name(const struct frame *frame, size_t pane, struct shortening how)
{
    const struct pane_type *type = frame->panes[pane];
    return pane == frame->current || !how.is_short       ? type->title
           : pane >= how.first_bare && is_numbered(type) ? ""
                                                         : type->short_title;
}

static int tabs_width(const struct frame *frame, size_t first, struct shortening how)
{
    int width = 1;
    for (size_t i = first; i < frame->pane_count; i++)
        if (has_tab(frame, i))
            width += 3 - how.is_short + (int)strlen(tab_name(frame, i, how)) +
                     !!*tab_name(frame, i, how);
    return width + how.is_short;
}

static struct shortening shorten(const struct frame *frame, int room)
{
    struct shortening how = { false, frame->pane_count };
    bool has_letters = false;
    for (size_t i = 0; i < frame->pane_count; i++)
        has_letters |= !is_numbered(frame->panes[i]) && has_tab(frame, i);
    how.is_short = tabs_width(frame, 0, how) > room;
    while (has_letters && how.first_bare > ALWAYS_NAMED && tabs_width(frame, 0, how) > room)
        how.first_bare--;
    return how;
}

static size_t draw_tabs(const struct frame *frame, struct pen *pen, int x)
{
    const struct shortening how = shorten(frame, pen_room(pen));
    const size_t before_current = frame->current ? frame_next_tab(frame, -1) : frame->pane_count;
    size_t found = frame->pane_count, first = 0;
    while (first < frame->current && tabs_width(frame, first, how) > pen_room(pen))
        first++;
    for (size_t i = first; i < frame->pane_count; i++) {
        const int start = pen->x;
        const char key = frame->panes[i]->key;
        const char *name = tab_name(frame, i, how);
        if (!has_tab(frame, i))
            continue;
        if (i == frame->current)
            pen_printf(pen, STYLE_TAB, "[%c %s]", key, name);
        else
            pen_printf(pen, STYLE_PLAIN, " %c%s%s%s", key, *name ? " " : "", name,
                       how.is_short && i != before_current ? "" : " ");
        found = x >= start && x < pen->x ? i : found;
    }
    return found;
}

static void draw_notice(const struct frame *frame, struct area *area, bool with_path)
{
    const struct workspace *workspace = frame->workspace;
    struct buffer text = { 0 };
    if (workspace->state)
        buffer_printf(&text, "%s  ", workspace->state);
    if (with_path)
        buffer_printf(&text, "%s  ", workspace->path);
    const size_t before = text.size;
    lens_describe(&workspace->lens, &text);
    if (text.size) {
        const char *hint = text.size == before ? (with_path ? "  D next " : "  ! stacks ")
                           : lens_agrees(&workspace->lens, &(struct lens){ 0 }, SET_RANK, SET_TIME)
                               ? "  L change "
                               : "  U whole run  L change ";
        struct pen pen = pen_at(area_take_top(area, 1), 0,
                                text.size > before || workspace->state ? STYLE_NOTICE : STYLE_BAR);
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
    const bool is_comparison = comparison_of(frame->workspace->profile),
               has_room = !is_comparison && pen_room(&pen) > LEAST_TITLE;
    if (has_room) {
        pen_write(&pen, STYLE_PLAIN, " ");
        pen_field(&pen, STYLE_PLAIN, shows_path ? frame->workspace->path : command,
                  1 - pen_room(&pen), shows_path ? CUT_START : CUT_END);
    }
    draw_notice(frame, area, is_comparison || (frame->names_database && !has_room));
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
