/* Finds the messages of a call, and follows them through their requests. */
#ifndef MEASURE_MPI_TRAFFIC_H
#define MEASURE_MPI_TRAFFIC_H

#include "measure/mpi/call.h"

/* For each thread, before its first call. */
void traffic_begin_thread(void);
/* Saves what the call will overwrite, and asks for statuses that the program ignores. */
void traffic_before(struct call *call);
/* Under the lock: forgets what the call is about to free, whose handle may be reused at once. */
void traffic_before_free(const struct call *call);
/* Under the lock: the message that the call is about to wait for, as far as that is known. */
struct message traffic_awaited(const struct call *call);
/* Under the lock: fills the thread's `messages`. */
void traffic_after(struct call *call, int result);
/* Under the lock, once the messages are recorded. */
void traffic_finish(const struct call *call);

#endif
