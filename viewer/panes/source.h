/* The source of the row under the cursor, with each line's share of the cost. */
#ifndef VIEWER_PANES_SOURCE_H
#define VIEWER_PANES_SOURCE_H

#include "db/query/source.h"
#include "db/query/view.h"
#include "viewer/draw.h"

/* Start zeroed. */
struct source_pane {
    bool shows_call; /* the call site, where the row has one, rather than the function */
    long scroll;     /* lines away from the row's own */

    const struct row *row;
    struct source_text *text;
    uint32_t file, metric;
};

void source_pane_draw(struct source_pane *pane, struct area area, struct view *view,
                      const struct row *row);
void source_pane_free(struct source_pane *pane);

#endif
