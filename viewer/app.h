/* The viewer's frame: tabs, status line, pages, the search prompt and the loop that reads keys. */
#ifndef VIEWER_APP_H
#define VIEWER_APP_H

#include "viewer/pane.h"

/* Runs on the open terminal until the user quits. False if a database turned out to be damaged. */
bool app_run(struct workspace *workspaces, size_t count, struct error *err);

#endif
