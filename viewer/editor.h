/* Opens source in the user's editor. */
#ifndef VIEWER_EDITOR_H
#define VIEWER_EDITOR_H

#include "db/query/source.h"
#include "viewer/workspace.h"

/* The file on this machine if its path is plain text; or else a copy in the cache. */
void editor_open(struct workspace *workspace, const struct source_text *source,
                 const char *measured, size_t line);

#endif
