/* Finds the messages of a call, and follows them through their requests. */
#ifndef MEASURE_MPI_TRAFFIC_H
#define MEASURE_MPI_TRAFFIC_H

#include "measure/mpi/call.h"

/* Saves what the call will overwrite, and asks for statuses that the program ignores. */
void traffic_before(struct call *call);
/* Under the lock: forgets what the call is about to free, whose handle may be reused at once. */
void traffic_before_free(const struct call *call);
/* Under the lock: fills the thread's `messages`. */
void traffic_after(struct call *call, bool has_succeeded);
/* Under the lock, once the messages are recorded. */
void traffic_finish(const struct call *call);

#endif
