/* A pane fills the screen between the tabs and the status line. To add one, list it in app.c. */
#ifndef VIEWER_PANE_H
#define VIEWER_PANE_H

#include "db/report/request.h"
#include "viewer/workspace.h"

enum { PANE_HEIGHT_FOR_DETAILS = 12 };

struct pane_type {
    const char *title, *short_title;
    char key; /* which keys.c binds to ACT_PANE */
    enum key_group keys;
    bool compares;       /* it can show several runs */
    bool follows_cursor; /* entering it is a jump from the code at the cursor */
    /* Optional: whether the run gives it a tab. */
    bool (*has_data)(struct workspace *workspace);

    void *(*create)(const struct pane_type *type, struct workspace *workspace);
    void (*destroy)(void *pane);
    /* Catches up with the workspace and learns its size. Comes before any of those below. */
    void (*draw)(void *pane, struct area area);
    void (*act)(void *pane, enum action action);
    void (*click)(void *pane, struct mouse mouse);
    /* Work was cancelled, so what it computed since it was last drawn in full is wrong. */
    void (*abandon)(void *pane);

    /* Moves to the next (1) or previous (-1) match, or the first from the cursor on (0). */
    bool (*search)(void *pane, const struct pattern *pattern, int direction);
    /* Notes where the cursor is, or returns there. */
    void (*bookmark)(void *pane, bool returns);

    struct subject (*subject)(void *pane);
    /* False if it has nothing of that. */
    bool (*show)(void *pane, const struct subject *subject);
    void (*explain)(void *pane, struct buffer *out, unsigned width);
    /* Asks for the report of what it shows; may change the selection in `lens`. */
    void (*describe)(void *pane, struct request *request, struct lens *lens);
};

extern const struct pane_type top_down_pane, bottom_up_pane, flat_pane, timeline_pane, lists_pane,
    balance_pane, calls_pane, flame_pane, tables_pane, mpi_pane, openmp_pane, gpu_pane, memory_pane,
    io_pane, locks_pane, system_pane, summary_pane, stacks_pane;

/* A row of names, of which one is current. Returns the one at column `x`, or `count`. */
size_t pane_draw_kinds(struct area area, const char *const *names, size_t count, size_t current,
                       int x);
/* Makes the one that was clicked current. False if the click was elsewhere. */
bool pane_click_kinds(struct area area, const char *const *names, size_t count, size_t *current,
                      struct mouse mouse);
/* For a title and so many rows: up to half of the area, from its bottom; none of a low one. */
struct area pane_take_details(struct area *area, size_t rows);
/* In place of a pane's contents. */
void pane_draw_failure(struct area area, const struct error *err);
void pane_draw_excuse(struct area area, const char *headline, const char *advice);
/* Takes the bottom row for it, unless it is NULL. */
void pane_draw_warning(struct area *area, const char *warning);

#endif
