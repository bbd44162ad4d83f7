/*
 * Rewrites stacks as the program's source has them: each thread's frames below the path that opened
 * its region, and in place of the runtime's frames what the thread waits for.
 */
#ifndef MEASURE_OMP_STACKS_H
#define MEASURE_OMP_STACKS_H

#include "measure/omp/state.h"
#include "measure/runtime/sample.h"

extern const struct stack_shaper omp_stack_shaper;

/* Whether an OpenMP runtime has started the thread. */
bool stacks_is_runtimes(const struct thread *thread);
/* Of the region that the thread is opening. `body` may be NULL. NULL if the runtime itself opens
 * it. */
const struct path *stacks_find_region(struct omp_thread *own, enum region_type type,
                                      const void *body);
/* Of the place from which the thread has called the runtime. */
const struct path *stacks_find_caller(struct omp_thread *own);
/* Inside thread_enter: the node at which an activity is shown, for that of a region or a place. */
uint32_t stacks_activity_node(struct thread *thread, const struct path *path, uint64_t caller,
                              enum activity activity);
/* That of a call, or 0 unless it is the program's. */
uint64_t stacks_program_frame(const void *return_address);

#endif
