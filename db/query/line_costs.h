/*
 * The cost of every source line with the calls on it, recursion counted once. That takes a pass
 * over all contexts, so it is done in steps and kept with the profile, for one metric at a time.
 */
#ifndef DB_QUERY_LINE_COSTS_H
#define DB_QUERY_LINE_COSTS_H

#include "db/query/profile.h"

enum { LINE_COSTS_STEP = 16384 }; /* contexts, which take a few milliseconds */

struct line_costs;

/* Takes in up to `most` more contexts. True once it has all. */
bool line_costs_advance(struct profile *profile, uint32_t metric, uint32_t most);
/* Once it has all. */
uint64_t line_costs_of(const struct profile *profile, uint32_t file, uint32_t line);
void line_costs_free(struct line_costs *lines);

#endif
