/*
 * Which launches of `measure` have which metric. Runs, or the ranks of one, may have been measured
 * with different events, and then their sums must not be set against each other.
 */
#ifndef DB_SOURCES_MEASUREMENT_COVERAGE_H
#define DB_SOURCES_MEASUREMENT_COVERAGE_H

#include "db/merge/merge.h"

struct census;
struct definitions;
struct log;

/* Appends to `found` the metrics of a log, whose definitions have been read. */
void coverage_add(struct buffer *found, const struct log *log,
                  const struct definitions *definitions);
/*
 * Collective. Marks and notes the metrics that only some launches have. Returns the CPU time, in
 * ns, of the launches that did not ask for it while others did.
 */
uint64_t coverage_settle(struct buffer *found, const struct census *census, struct merge *merge,
                         struct team *team);

#endif
