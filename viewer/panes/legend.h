/* The letters and colours that stand for functions in the timeline. */
#ifndef VIEWER_PANES_LEGEND_H
#define VIEWER_PANES_LEGEND_H

#include "db/query/timeline.h"
#include "viewer/draw.h"

enum { LEGEND_LETTERS = 26 };

/* Start zeroed. A function keeps its letter until all are taken and it is out of sight. */
struct legend {
    struct letter {
        uint32_t function; /* 0: free */
        unsigned swatch;
    } letters[LEGEND_LETTERS];
};

/* Gives letters to the picture's functions, largest share first. */
void legend_update(struct legend *legend, struct timeline *timeline, const struct picture *picture);
/* Draws one column: the function's letter, small if minor; `.` idle; `-` unmarked; `#` others. */
void legend_draw_cell(const struct legend *legend, struct pen *pen, struct picture_cell cell,
                      bool is_cursor);
/* Draws several columns of one function, with its name if that fits. */
void legend_draw_run(const struct legend *legend, struct pen *pen, struct timeline *timeline,
                     uint32_t function, int width);
/* The shares of the picture, with `marked` among them if it can be. */
void legend_draw(const struct legend *legend, struct area area, struct timeline *timeline,
                 const struct picture *picture, uint32_t marked);

#endif
