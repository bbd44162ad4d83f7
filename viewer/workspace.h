/* One open database, how the user looks at it, and what its panes share. */
#ifndef VIEWER_WORKSPACE_H
#define VIEWER_WORKSPACE_H

#include "common/pattern.h"
#include "db/query/view.h"
#include "viewer/menu.h"
#include "viewer/prompt.h"

#define ONLY_ONE_RUN "That needs a single run; D shows each run on its own"

struct live;
struct pane_type;

struct workspace {
    const char *path;
    const char *operands; /* of `db diff`, if it is a comparison, which `path` then describes */
    struct live *live;    /* if its job was running when it was opened */
    const char *state;    /* of that job, or NULL */
    bool is_held;         /* the pane, as it was last drawn, does not want it refreshed */
    bool all_metrics;
    struct lens lens; /* all but the layout is changed through workspace_change */
    struct profile *original;
    struct profile *whole;   /* filtered; has the same contexts as the next */
    struct profile *profile; /* filtered and selected: what the panes show */
    unsigned version;        /* grows whenever that is replaced */
    uint32_t metric;         /* the one that panes are sorted by or drawn from */

    char message[512];     /* replaces the hints until the next key */
    char hints[256];       /* for pen_hints; the pane sets them when it is drawn */
    struct pattern sought; /* zeroed unless matches are to stand out */
    struct prompt prompt;
    struct menu menu;
    struct put_off {
        bool (*step)(void *state); /* NULL if all that is drawn is final */
        void *state;
    } put_off;

    bool wants_explanation;                   /* of the cursor's row, once the pane has acted */
    const struct pane_type *destination;      /* where a pane wants to go, once it has acted */
    bool takes_subject;                       /* the code at its cursor is to be shown there */
    const struct view_type *destination_view; /* the one of its views to turn to, or NULL */
    const struct pane_type *origin;           /* where the latest jump came from */
};

/* Takes over the profile and copies the lens. Close it in any case. */
bool workspace_open(struct workspace *workspace, struct profile *original, const struct lens *lens,
                    struct lens_fault *fault, struct error *err);
void workspace_close(struct workspace *workspace);
/* Takes the next database of a running job, once that is ready. Says why if it has none. */
void workspace_refresh(struct workspace *workspace);

/*
 * Uses up `lens`. If it does not fit or the user cancels, nothing changes; `position` may then be
 * set to the fault in a formula.
 */
bool workspace_change(struct workspace *workspace, struct lens *lens, size_t *position,
                      struct error *err);
/* Replaces the selection; "" stands for all. Says why if that fails. */
bool workspace_select(struct workspace *workspace, const char *ranks, const char *threads,
                      const char *time);
/* For a setting of the layout. */
void workspace_set(struct workspace *workspace, enum setting_kind kind, const char *value);
bool workspace_is(const struct workspace *workspace, enum setting_kind kind, const char *value);

const struct metric *workspace_metric(const struct workspace *workspace);
void workspace_say(struct workspace *workspace, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void workspace_hint(struct workspace *workspace, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void workspace_go(struct workspace *workspace, const struct pane_type *to, bool with_subject);
/* To where the latest jump came from. False if there was none. */
bool workspace_go_back(struct workspace *workspace);
/*
 * While drawing: asks for `step` to be called for as long as no key comes and it returns true, with
 * a new drawing now and then. One step takes a few milliseconds.
 */
void workspace_put_off(struct workspace *workspace, bool (*step)(void *state), void *state);
/* Begins a piece of work that shows progress if it is long, and that Esc cancels. */
void workspace_begin_work(void);

#endif
