#ifndef DB_QUERY_PERIOD_H
#define DB_QUERY_PERIOD_H

#include "db/query/profile.h"

/* A difference within so many standard deviations is noise. */
enum { DEVIATIONS = 3 };

/*
 * What one sample of a metric weighs, or 0 if the metric is exact. Where an import does not say, it
 * is estimated.
 */
double period_of(struct profile *profile, uint32_t metric);
/* The most that can land on one place by chance, beyond what that implies. */
double period_clump(struct profile *profile, uint32_t metric);

#endif
