#include "viewer/frame.h"

#include <stdio.h>
#include <string.h>

#include "db/query/compare/comparison.h"

enum { LEAST_TITLE = 12, HEIGHT_FOR_TWO_ROWS = 16 };

/* These come first. */
static bool is_numbered(const struct pane_type *type)
{
    return type->key >= '0' && type->key <= '9';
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

/* The panes from `first` to before `end`, in one row. */
struct tabs {
    size_t first, end;
    bool is_short; /* all but the current one */
};

static int tabs_width(const struct frame *frame, struct tabs tabs, size_t current)
{
    int width = 0;
    for (size_t i = tabs.first; i < tabs.end; i++) {
        const struct pane_type *type = frame->panes[i];
        if (has_tab(frame, i))
            width += i == current || !tabs.is_short
                         ? 4 + (int)strlen(type->title) + (tabs.is_short && i > tabs.first)
                         : 3 + (int)strlen(type->short_title);
    }
    return width;
}

/*
 * The end of the first row. The panes of collectors get a row of their own unless all tabs fit in
 * one whichever is current, so that a pane does not move as the user goes through them.
 */
static size_t find_row_end(const struct frame *frame, struct area area)
{
    const struct tabs all = { 0, frame->pane_count, true };
    size_t numbered = 0;
    bool fits = true, has_others = false;
    for (size_t i = 0; i < frame->pane_count; i++) {
        fits &= tabs_width(frame, all, i) <= area.width;
        numbered += is_numbered(frame->panes[i]);
        has_others |= !is_numbered(frame->panes[i]) && has_tab(frame, i);
    }
    return fits || !has_others || area.height < HEIGHT_FOR_TWO_ROWS ? frame->pane_count : numbered;
}

static size_t draw_tabs(const struct frame *frame, struct tabs tabs, struct pen *pen, int x)
{
    const size_t current = frame->current;
    size_t found = frame->pane_count;
    tabs.is_short = tabs_width(frame, tabs, current) > pen_room(pen);
    while (tabs.first < current && current < tabs.end &&
           tabs_width(frame, tabs, current) > pen_room(pen))
        tabs.first++;
    for (size_t i = tabs.first; i < tabs.end; i++) {
        const struct pane_type *type = frame->panes[i];
        const int start = pen->x;
        if (!has_tab(frame, i))
            continue;
        if (i == current) {
            pen_write(pen, STYLE_PLAIN, tabs.is_short && i > tabs.first ? " " : "");
            pen_printf(pen, STYLE_TAB, "[%c %s]", type->key, type->title);
        } else {
            pen_printf(pen, STYLE_PLAIN, tabs.is_short ? " %c %s" : " %c %s ", type->key,
                       tabs.is_short ? type->short_title : type->title);
        }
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

size_t frame_draw_top(const struct frame *frame, struct area *area, int x, int y)
{
    const char *command = profile_overview(frame->workspace->profile)->command;
    const bool shows_path = frame->names_database || !*command;
    const size_t row_end = find_row_end(frame, *area);
    struct pen pen = pen_at(area_take_top(area, 1), 0, STYLE_BAR);
    size_t found = draw_tabs(frame, (struct tabs){ .end = row_end }, &pen, y == pen.y ? x : -1);
    if (row_end < frame->pane_count) {
        pen = pen_at(area_take_top(area, 1), 0, STYLE_BAR);
        const size_t lower =
            draw_tabs(frame, (struct tabs){ row_end, .end = frame->pane_count }, &pen, x);
        found = y == pen.y ? lower : found;
    }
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
