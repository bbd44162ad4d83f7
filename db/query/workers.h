/* Threads that follow one another, as those of a team that is created anew for each step. */
#ifndef DB_QUERY_WORKERS_H
#define DB_QUERY_WORKERS_H

#include "db/query/profile.h"

struct workers {
    uint32_t *first;     /* by thread: the first selected one of its worker. The caller frees it. */
    bool has_successors; /* among the threads that matter */
    bool is_arbitrary;   /* they form no steps, so it is chance which share a worker */
};

/* `length` is the run's, in the metric's scale, or 0 if that is no time. */
struct workers workers_find(struct profile *profile, uint32_t metric, uint64_t length);

#endif
