/* The MPI views, and what their rows know beyond their cells. */
#ifndef DB_QUERY_MPI_VIEWS_H
#define DB_QUERY_MPI_VIEWS_H

#include "db/query/mpi/totals.h"

extern const struct view_type mpi_ranks_view, mpi_sites_view, mpi_site_ranks_view, mpi_sizes_view,
    mpi_pairs_view, mpi_pair_view, mpi_waits_view;
/* As text it is mpiP's report, which db/report prints; its rows are those of mpi-site-ranks. */
extern const struct view_type mpip_view;

/* Of a view of ranks, sites or sizes that has rows. A row of mpi-sites has its site's position. */
const struct mpi_summary *mpi_view_summary(const struct view *view);

/* For a row of mpi-waits: the late rank during the longest of its waits. */
struct subject mpi_wait_cause(struct view *view, const struct row *row);

/* Appends the sizes from one class to another, as in "512-<4Ki". */
void mpi_name_sizes(struct buffer *out, uint64_t first_class, uint64_t last_class);

/* For the views themselves. */

/* Sets the view's failure, or its warning. */
bool mpi_view_begin(struct view *view, enum mpi_need need);
/* Fills the columns `call file line` from `cells` on. */
void mpi_site_cells(struct view *view, struct cell *cells, const struct mpi_frame *site);

#endif
