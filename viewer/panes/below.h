/* The lower part of a profile pane: the source, the machine code or a plot of the cursor's row. */
#ifndef VIEWER_PANES_BELOW_H
#define VIEWER_PANES_BELOW_H

#include "viewer/panes/code.h"
#include "viewer/panes/plot.h"

/* Start zeroed, with the workspace. */
struct below {
    struct workspace *workspace;
    bool has_focus;  /* it is then large, and gets the moves and searches */
    bool shows_call; /* the call site, where the row has one, rather than the function */
    bool is_plot;
    struct area area;
    struct code code;
    struct plot_pane plot;
};

/* Takes what it needs from the bottom of the area. */
void below_draw(struct below *below, struct area *area, struct view *view, const struct row *row);
/* False if the action is not for it. */
bool below_act(struct below *below, enum action action);
/* False if the mouse is not on it. */
bool below_click(struct below *below, struct mouse mouse);

/* Its code, if searches and reports are to be about that; or else NULL. */
static inline struct code *below_focused_code(struct below *below)
{
    return below->has_focus && !below->is_plot && below->code.list.count ? &below->code : NULL;
}

#endif
