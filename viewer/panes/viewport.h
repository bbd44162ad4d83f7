/* Which part of a run the timeline shows, where its cursor is, and the moves. Draws nothing. */
#ifndef VIEWER_PANES_VIEWPORT_H
#define VIEWER_PANES_VIEWPORT_H

#include "db/query/timeline.h"
#include "viewer/keys.h"

enum { VIEWPORT_HISTORY = 64 };

struct viewport_cursor {
    uint64_t time;
    size_t lane;
};

struct viewport {
    uint64_t duration;
    size_t lane_count;
    uint32_t deepest;
    size_t rows, columns; /* of the picture; at least 1 */

    struct window window;
    uint64_t time; /* the cursor, always inside the window */
    size_t lane;

    struct window history[VIEWPORT_HISTORY]; /* before each zoom and pan */
    size_t history_count;
};

/* Shows everything. Needs at least one lane. */
void viewport_init(struct viewport *port, uint64_t duration, size_t lanes, uint32_t deepest,
                   uint32_t depth);
/* Fits the picture into at most so many cells. */
void viewport_resize(struct viewport *port, int rows, int columns);
/* Its depth does not count. */
void viewport_zoom_to(struct viewport *port, struct window window);
/* Moves the cursor. If that leaves the window, the window is centred on it. */
void viewport_reveal(struct viewport *port, uint64_t time, size_t lane);
/* From a viewport of the same run, which may have grown since or have had other lanes. */
void viewport_take_history(struct viewport *port, const struct viewport *old);
void viewport_act(struct viewport *port, enum action action);

size_t viewport_row(const struct viewport *port);
size_t viewport_column(const struct viewport *port);
struct window viewport_cell(const struct viewport *port, size_t row, size_t column);
void viewport_place_cursor(struct viewport *port, size_t row, size_t column);

#endif
