/* The usual ratios of counters. A row's ratio is that of its sums. */
#ifndef DB_QUERY_RATIOS_H
#define DB_QUERY_RATIOS_H

#include "db/model.h"

enum { MAX_RATIOS = 16 };

struct ratio {
    const char *name;
    const char *short_name; /* for the title of a column */
    uint32_t numerator, denominator;
};

/* Those whose metrics are both present. Returns how many. */
size_t ratios_find(const struct overview *overview, struct ratio ratios[MAX_RATIOS]);

#endif
