/* What the threads of a region do, in terms that fit every runtime. Each call is of one thread. */
#ifndef MEASURE_OMP_TEAMS_H
#define MEASURE_OMP_TEAMS_H

#include "measure/omp/state.h"

/* NULL if the region is not followed. The thread then joins it, as number 0. */
struct team *team_open(struct omp_thread *own, enum region_type type, const void *body);
void team_join(struct omp_thread *own, struct team *team, unsigned number, unsigned size);
/* Once all others have done all their work. Does nothing unless it is the thread's innermost. */
void team_close(struct omp_thread *own, struct team *team);

/* Returns what it did before. */
enum activity team_switch(struct omp_thread *own, enum activity activity);
/* Likewise, and counts a wait. The barrier that ends a region has no address, and no end. */
enum activity team_wait(struct omp_thread *own, enum activity kind, const void *return_address);
void team_end_wait(struct omp_thread *own, enum activity kind, enum activity next);
/* The first need not be followed by the second. */
void team_ask_lock(struct omp_thread *own, enum activity kind);
void team_get_lock(struct omp_thread *own);
void team_count_task(struct omp_thread *own);

/* For a helper thread: it runs a task that was made at `origin`, or with NULL none any more. */
void team_borrow(struct omp_thread *own, const struct path *origin);

#endif
