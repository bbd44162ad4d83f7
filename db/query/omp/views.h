/* The OpenMP views, and what their rows know beyond their cells. */
#ifndef DB_QUERY_OMP_VIEWS_H
#define DB_QUERY_OMP_VIEWS_H

#include "db/query/omp/summary.h"

extern const struct view_type omp_view, omp_regions_view, omp_threads_view, omp_waits_view;

/* Of one that has been loaded. */
const struct omp_summary *omp_view_summary(const struct view *view);
const struct omp_region *omp_row_region(const struct view *view, const struct row *row);
/* All the time in a region that is not work. */
uint64_t omp_waiting(const struct omp_times *times);

#endif
