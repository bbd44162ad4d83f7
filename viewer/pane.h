/* A pane fills the screen between the tabs and the status line. To add one, list it in app.c. */
#ifndef VIEWER_PANE_H
#define VIEWER_PANE_H

#include "db/query/profile.h"
#include "viewer/draw.h"
#include "viewer/keys.h"

/* What the panes of one database share. */
struct workspace {
    struct profile *profile;
    const char *path;
    bool hides_source;
    char message[256]; /* replaces the key hints until the next key */
};

void workspace_say(struct workspace *workspace, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct pane_type {
    const char *title;
    const char *hints; /* pairs of a key and a word or two, all separated by tabs */
    enum key_group keys;
    void *(*create)(const struct pane_type *type, struct workspace *workspace);
    void (*destroy)(void *pane);
    /* Also learns its size: a pane is drawn before it gets any action. */
    void (*draw)(void *pane, struct area area);
    void (*act)(void *pane, enum action action);
    /* Moves to the next (1) or previous (-1) name that contains `text`. False if there is none. */
    bool (*search)(void *pane, const char *text, int direction);
};

extern const struct pane_type top_down_pane, bottom_up_pane, flat_pane, timeline_pane;

#endif
