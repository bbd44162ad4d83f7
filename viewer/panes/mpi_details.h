/* What the MPI pane shows below a table, of the row at its cursor. Each takes the room it needs. */
#ifndef VIEWER_PANES_MPI_DETAILS_H
#define VIEWER_PANES_MPI_DETAILS_H

#include "db/query/view.h"
#include "viewer/draw.h"

/* For a row of mpi-sites: the sizes of its messages, beside its time on the slowest ranks. */
void mpi_draw_site(struct view *view, const struct row *row, struct area *area);
/* For a row of mpi-waits: who waited for whom, in words. */
void mpi_draw_wait(struct view *view, const struct row *row, struct area *area);

#endif
