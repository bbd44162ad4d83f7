/* How a row's cost is spread over the ranks or threads. Those without any count as zero. */
#ifndef DB_QUERY_SPREAD_H
#define DB_QUERY_SPREAD_H

#include "db/query/members.h"
#include "db/query/view.h"

enum { SPREAD_BARS = 8, SPREAD_HEIGHTS = 8, HISTOGRAM_BINS = 10 };

struct spread {
    uint64_t min, max;
    double mean, deviation;
    uint32_t min_at, max_at; /* the first such member of the population */
    uint32_t nonzero;
    /* Of the members in order, each the largest of as many as it takes: 0 to SPREAD_HEIGHTS. */
    uint8_t bars[SPREAD_BARS];
    uint32_t bar_count;

    size_t of; /* private */
};

/* Of the cost that the view is sorted by. */
const struct spread *spread_of(struct view *view, const struct row *row);
/* The same cost of each member. The caller frees it. */
uint64_t *spread_values(struct view *view, const struct row *row);

/* The members from the largest value to the smallest. The caller frees it. */
uint32_t *spread_ranking(const uint64_t *values, uint32_t count);

/* Bin i holds the values from edges[i] up to before the next edge, and the last that edge too. */
struct histogram {
    uint64_t edges[HISTOGRAM_BINS + 1];
    uint32_t counts[HISTOGRAM_BINS];
    uint32_t bin_count;
};

struct histogram spread_histogram(const uint64_t *values, uint32_t count);

enum plot { PLOT_NONE, PLOT_IN_ORDER, PLOT_SORTED, PLOT_HISTOGRAM };
/* A table of what a plot of the row shows. */
struct view *spread_table(struct view *view, const struct row *row, enum plot plot);

#endif
