/* The prompts and the menu with which the user changes a workspace's lens. */
#ifndef VIEWER_SETTINGS_H
#define VIEWER_SETTINGS_H

#include "viewer/workspace.h"

/* Start zeroed. */
struct settings {
    struct workspace *workspace;
    const char *file; /* where they are kept, or NULL */
    enum setting_kind asked;
    size_t replaced; /* the setting that the answer replaces, if there is such a one */
};

/* For the actions from ACT_RANKS to ACT_SAVE_SETTINGS. `subject` suggests a filter or a path. */
void settings_act(struct settings *settings, enum action action, const struct subject *subject);

#endif
