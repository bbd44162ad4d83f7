/* A cursor in a list, and the part of the list that is in sight. Draws nothing. */
#ifndef VIEWER_SCROLLER_H
#define VIEWER_SCROLLER_H

#include "viewer/draw.h"
#include "viewer/keys.h"
#include "viewer/terminal.h"

/* Start zeroed. */
struct scroller {
    size_t count, cursor, top;
    struct area area; /* where the list was last drawn */
};

/* Brings the cursor into the list and into sight. */
void scroller_fit(struct scroller *list, struct area area);
void scroller_move(struct scroller *list, long rows);
/* Does nothing for an action that is no move up or down. */
void scroller_act(struct scroller *list, enum action action);
/* Moves the cursor to the row that was clicked. False if there is none. */
bool scroller_click(struct scroller *list, struct mouse mouse);

static inline bool scroller_shows(const struct scroller *list, size_t row)
{
    return row < list->count && row - list->top < (size_t)list->area.height;
}

static inline struct pen scroller_pen(const struct scroller *list, size_t row)
{
    return pen_at(list->area, (int)(row - list->top),
                  row == list->cursor ? STYLE_CURSOR : STYLE_PLAIN);
}

/* The rows in the order in which a search tries them, for `step` from 0 to before the count. */
static inline size_t search_order(size_t cursor, size_t count, int direction, size_t step)
{
    return (direction < 0 ? cursor + count - 1 - step : cursor + (size_t)direction + step) % count;
}

#endif
