/* The life of omptp in a process. */
#ifndef MEASURE_OMP_COLLECTOR_H
#define MEASURE_OMP_COLLECTOR_H

#include "measure/omp/state.h"
#include "measure/runtime/process.h"

/* Whether regions are measured. Without `measure`, the first call starts that. */
bool omp_is_wanted(void);
/* The calling thread's, which it gets if it has none. NULL if it is not measured. */
struct omp_thread *omp_thread_enter(void);

/* Likewise, but NULL for a thread that has never been in a region. */
static inline struct omp_thread *omp_thread_self(void)
{
    return thread_self && *process_owns_memory ? omp_thread_of(thread_self) : NULL;
}

#endif
