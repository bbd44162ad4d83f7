/* The timeline pane: threads against time, above a legend and the call stack at the cursor. */
#ifndef VIEWER_PANES_TIMELINE_H
#define VIEWER_PANES_TIMELINE_H

#include "db/query/format.h"
#include "viewer/pane.h"
#include "viewer/panes/legend.h"
#include "viewer/panes/viewport.h"

/* A picture that is painted again only when what it shows has changed. Start zeroed. */
struct canvas {
    struct picture picture;
    struct window window;
};

/* It shows the whole run, whatever is selected, so that a selection is seen in its surroundings. */
struct timeline_pane {
    struct workspace *workspace;
    struct timeline *timeline;
    bool all_threads;
    char *lane_filter;
    struct subject marked_code;
    int label_width;
    struct viewport port;
    struct viewport_cursor bookmark;

    bool is_marking, marks_rows;
    struct window anchor; /* the cell where the marking began */

    enum { SECOND_IF_ROOM, SECOND_DEPTHS, SECOND_SUMMARY, SECOND_NONE } second_kind;
    bool shows_second;
    struct canvas lanes, second;
    struct legend legend;
    struct area picture_area, stack_area;
    int spacing;        /* rows of the screen for each of the picture */
    size_t stack_first; /* the depth on the stack's first row */
};

static inline uint32_t timeline_pane_thread(const struct timeline_pane *pane)
{
    return timeline_lanes(pane->timeline)->threads[pane->port.lane];
}

/* At the cursor. */
static inline struct window timeline_pane_cell(const struct timeline_pane *pane)
{
    return viewport_cell(&pane->port, viewport_row(&pane->port), viewport_column(&pane->port));
}

/* Shows where that code runs, in place of a depth; a zeroed one ends that. */
void timeline_pane_mark(struct timeline_pane *pane, struct subject code);
/* Keeps the rows that match; "" is all. */
void timeline_pane_filter(struct timeline_pane *pane, const char *filter);
/* From the anchor to the cursor, or else all that is shown. */
struct window timeline_pane_marked(const struct timeline_pane *pane);
uint32_t timeline_pane_function(const struct timeline_pane *pane);
void timeline_pane_paint(struct timeline_pane *pane);
/* Of the lanes. True once they are no preview. */
bool timeline_pane_refine(struct timeline_pane *pane, enum effort effort);
void timeline_pane_draw(struct timeline_pane *pane, struct area area);
/* Seconds, with as many decimals as it takes to tell times `step` apart. */
const char *timeline_pane_time(char text[FORMAT_SIZE], uint64_t time, uint64_t step);

/* As a pane's. */
bool timeline_pane_search(void *opaque, const struct pattern *pattern, int direction);
void timeline_pane_bookmark(void *opaque, bool returns);
struct subject timeline_pane_subject(void *opaque);
bool timeline_pane_show(void *opaque, const struct subject *wanted);
/* Puts the cursor there, and keeps the zoom. */
void timeline_pane_go_to(struct timeline_pane *pane, uint32_t thread, uint64_t time);

/* Of the MPI call at the cursor. Drawing it takes two rows. */
void timeline_pane_draw_call(struct timeline_pane *pane, struct area area);
void timeline_pane_explain_call(struct timeline_pane *pane, struct buffer *out, unsigned width);
/* For ACT_NEXT_CALL, ACT_PREVIOUS_CALL and ACT_PARTNER. */
void timeline_pane_follow_call(struct timeline_pane *pane, enum action action);

/* Likewise, on the row of a GPU's stream. */
bool timeline_pane_is_at_gpu(const struct timeline_pane *pane);
void timeline_pane_draw_gpu(struct timeline_pane *pane, struct area area);
void timeline_pane_explain_gpu(struct timeline_pane *pane, struct buffer *out, unsigned width);
void timeline_pane_follow_gpu(struct timeline_pane *pane, int direction);

#endif
