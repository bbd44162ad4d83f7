/* What surrounds a pane: the tabs, the line that says what is left out, and the status line. */
#ifndef VIEWER_FRAME_H
#define VIEWER_FRAME_H

#include "viewer/pane.h"

struct frame {
    const struct pane_type *const *panes;
    size_t pane_count, current;
    struct workspace *workspace;
    bool names_database;
};

/* Takes its rows from the top of the area. Returns the tab at that place, or the count. */
size_t frame_draw_top(const struct frame *frame, struct area *area, int x, int y);
/* The workspace's message, or else the hints. */
void frame_draw_status(const struct frame *frame, struct area area, const char *first_hints,
                       const char *hints);
/* The pane of the next (1) or the previous (-1) tab. */
size_t frame_next_tab(const struct frame *frame, int direction);

#endif
