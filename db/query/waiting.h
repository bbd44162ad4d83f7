/* Tells waiting from work, where the data does not say: by names and by totals. */
#ifndef DB_QUERY_WAITING_H
#define DB_QUERY_WAITING_H

#include "db/query/profile.h"

/* Without the C library's prefixes, as in __GI___libc_write. */
const char *waiting_plain_name(const char *name);
/* Whether it is one of MPI's functions that may wait. */
bool waiting_is_mpi(const char *name, const char *module);
/* Whether a call of this function waits for other ranks or threads, or for an event. */
bool waiting_begins(const char *name, const char *module);
/* Whether this function is work even below such a call, as a task that runs at a barrier is. */
bool waiting_pauses(const char *name);

/*
 * By thread, over the whole run: whether it has under 1% of the busiest one's cost; or in a trace
 * of states, whether it is not its process's first and spends over 90% in calls that block. The
 * caller frees it.
 */
bool *waiting_quiet_threads(struct profile *profile);

#endif
