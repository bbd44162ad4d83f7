/* A loop whose rounds run in several threads. */
#ifndef COMMON_PARALLEL_H
#define COMMON_PARALLEL_H

#include <stddef.h>

/* `worker` is below the number of jobs, and 0 is the calling thread. */
typedef void parallel_round(void *state, size_t item, unsigned worker);

/* Hands out the items 0 to `count` - 1 in order, and returns when all are done. 0 jobs mean 1. */
void parallel_for(size_t count, unsigned jobs, parallel_round *round, void *state);

#endif
