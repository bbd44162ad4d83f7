/* The usual ratios of counters. A row's ratio is that of its sums. */
#ifndef DB_QUERY_RATIOS_H
#define DB_QUERY_RATIOS_H

#include "db/model.h"

enum { MAX_RATIOS = 16, RATIO_WIDTH = 10 };

struct ratio {
    const char *name;
    const char *short_name; /* narrower than RATIO_WIDTH */
    uint32_t numerator, denominator;
};

/* Those whose metrics are both present. Returns how many. */
size_t ratios_find(const struct overview *overview, struct ratio ratios[MAX_RATIOS]);
/* How many of `count` to show where they share `width` columns with the names. */
size_t ratios_fitting(size_t count, long width);

#endif
