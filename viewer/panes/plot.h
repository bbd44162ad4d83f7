/* One row's cost by rank or thread: in order, sorted, or as a histogram. */
#ifndef VIEWER_PANES_PLOT_H
#define VIEWER_PANES_PLOT_H

#include "db/query/spread.h"
#include "viewer/workspace.h"

/* Start zeroed. */
struct plot_pane {
    enum plot kind;
    size_t cursor; /* a bar */
    size_t bar_count;
    uint32_t member; /* whose bar that is, unless in a histogram */
    struct area area;
    int bar_width;
};

void plot_draw(struct plot_pane *plot, struct area area, struct view *view, const struct row *row,
               bool has_focus);
/* Moves between the bars; ACT_TOGGLE selects the rank or thread. */
void plot_act(struct plot_pane *plot, struct workspace *workspace, enum action action);
void plot_click(struct plot_pane *plot, struct mouse mouse);

#endif
