/* The list of panes, and the loop that draws one and waits for a key. */
#ifndef VIEWER_APP_H
#define VIEWER_APP_H

#include "viewer/pane.h"

/* Appends their names, as in "a, b or c". */
void app_list_panes(struct buffer *out);
bool app_find_pane(const char *name, size_t *pane, struct error *err);
/*
 * Runs on the open terminal until the user quits. False if a database turned out to be damaged.
 * `settings_file` may be NULL.
 */
bool app_run(struct workspace *workspaces, size_t count, size_t pane, const char *settings_file,
             struct error *err);

#endif
