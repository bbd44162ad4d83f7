/* Writes a pane's view to a file, by carrying out the `db report` command that it then shows. */
#ifndef VIEWER_SAVE_H
#define VIEWER_SAVE_H

#include "viewer/pane.h"

/* Start zeroed. */
struct saver {
    bool is_done; /* set when a file has been written */

    struct workspace *workspace;
    struct request request;
    struct lens lens;
    struct buffer path, command;
};

void saver_ask(struct saver *saver, struct workspace *workspace, const struct pane_type *type,
               void *pane);
/* What was written. The command is broken into lines in a way that a shell understands. */
void saver_tell(struct saver *saver, struct buffer *out, unsigned width);
void saver_free(struct saver *saver);

#endif
