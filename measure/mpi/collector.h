/* The collectors mpip, mpi and mpit, as the wrappers see them. */
#ifndef MEASURE_MPI_COLLECTOR_H
#define MEASURE_MPI_COLLECTOR_H

#include "measure/mpi/call.h"

/* Makes the call, whose `number`, `type`, `layout`, `function` and `arguments` are set. */
int mpi_measure(struct call *call, const struct arch_entry *entry);

static inline int mpi_pass_on(const struct call *call)
{
    const long *a = call->arguments;
    return ((int (*)(long, ...))call->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
                                                a[8], a[9], a[10], a[11], a[12]);
}

#endif
