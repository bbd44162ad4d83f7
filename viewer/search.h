/* Searches a pane while the user types, and again for each next match. */
#ifndef VIEWER_SEARCH_H
#define VIEWER_SEARCH_H

#include "viewer/pane.h"

/* Start zeroed. */
struct search {
    struct workspace *workspace;
    const struct pane_type *type;
    void *pane;
    char latest[PROMPT_SIZE];
};

/* For ACT_SEARCH, ACT_NEXT_MATCH and ACT_PREVIOUS_MATCH, once the first three members are set. */
void search_act(struct search *search, enum action action);

#endif
