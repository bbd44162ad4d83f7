/* What app.c, which draws and waits, shares with dispatch.c, which acts on keys and clicks. */
#ifndef VIEWER_APP_PRIVATE_H
#define VIEWER_APP_PRIVATE_H

#include "viewer/frame.h"
#include "viewer/page.h"
#include "viewer/save.h"
#include "viewer/search.h"
#include "viewer/settings.h"

struct app {
    struct workspace *workspaces;
    size_t workspace_count;
    void **panes; /* by workspace, then by type; each is made when it is first shown */
    struct frame frame;
    struct area body;
    size_t settled_pane; /* the latest that was drawn in full */
    enum mode {
        SHOWING_PANE,
        CHOOSING_PANE,
        SHOWING_HELP,
        SHOWING_INFO,
        SHOWING_EXPLANATION,
        SHOWING_SAVED,
        CANCELLED,
        QUITTING,
    } mode;
    struct page page;
    struct search search;
    struct settings settings;
    struct saver saver;
    bool repaint_all;
};

static inline const struct pane_type *type_of(const struct app *app)
{
    return app->frame.panes[app->frame.current];
}

static inline bool is_at_pane(const struct app *app)
{
    return app->mode == SHOWING_PANE && !app->frame.workspace->menu.type;
}

/* The current one. */
void *app_pane(struct app *app);
/* Sends nothing to the terminal. */
void app_draw(struct app *app);
void app_take_key(struct app *app, int key);

#endif
