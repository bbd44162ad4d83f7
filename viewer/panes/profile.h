/* What the panes with rows of code have in common: a tree of costs, above the source. */
#ifndef VIEWER_PANES_PROFILE_H
#define VIEWER_PANES_PROFILE_H

#include "viewer/pane.h"
#include "viewer/panes/below.h"
#include "viewer/panes/columns.h"
#include "viewer/panes/tree.h"

struct profile_pane {
    struct workspace *workspace;
    const struct view_type *type; /* the view follows these two when it is next drawn */
    uint32_t function;
    bool is_spoilt;
    struct sort settled_sort;

    struct tree tree;
    struct columns columns;
    struct below below;
    struct area titles;
    int indent;             /* columns for each level */
    uint32_t hidden_levels; /* of indentation, scrolled off to the left */

    struct area kinds;            /* of the lists */
    const char *next_kind;        /* likewise */
    uint32_t trail[TREE_HISTORY]; /* of the calls: the functions before this one */
    size_t trail_count;
};

void *profile_pane_create(const struct pane_type *type, struct workspace *workspace);
void profile_pane_destroy(void *opaque);
/* Makes the view agree with the pane and the workspace. */
void profile_pane_update(struct profile_pane *pane);
void profile_pane_draw(void *opaque, struct area area);
void profile_pane_act(void *opaque, enum action action);
/* True for a click on the row that the cursor was already on. */
bool profile_pane_point(struct profile_pane *pane, struct mouse mouse);
void profile_pane_click(void *opaque, struct mouse mouse);
void profile_pane_abandon(void *opaque);
bool profile_pane_search(void *opaque, const struct pattern *pattern, int direction);
void profile_pane_bookmark(void *opaque, bool returns);
struct subject profile_pane_subject(void *opaque);
bool profile_pane_show(void *opaque, const struct subject *subject);
void profile_pane_explain(void *opaque, struct buffer *out, unsigned width);
void profile_pane_describe(void *opaque, struct request *request, struct lens *lens);

/* The members of a pane_type that no such pane does differently. */
#define PROFILE_PANE_COMMON                                                                        \
    .keys = KEYS_PROFILE, .destroy = profile_pane_destroy, .abandon = profile_pane_abandon,        \
    .search = profile_pane_search, .bookmark = profile_pane_bookmark,                              \
    .subject = profile_pane_subject, .explain = profile_pane_explain,                              \
    .describe = profile_pane_describe

#endif
