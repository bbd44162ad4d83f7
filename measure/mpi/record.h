/* Writes MPI calls into the log. All but the first two are for use under the collector's lock. */
#ifndef MEASURE_MPI_RECORD_H
#define MEASURE_MPI_RECORD_H

#include "measure/mpi/call.h"

enum detail { DETAIL_TOTALS, DETAIL_CALLS, DETAIL_MESSAGES };

/* While the process starts. Messages of at least `large` bytes are counted apart. */
void record_declare(enum detail detail, unsigned depth, uint64_t large);
/* Inside thread_work, before a site of the call is used. */
void record_name_call(const struct call *call);

/* For a thread's first call. False on failure. */
bool record_begin_thread(struct thread *thread, struct mpi_thread *own);
/* Says where the thread is, should the call never return. Needs no lock without `awaited`. */
void record_entry(const struct call *call, const struct message *awaited);
/* Takes that back. */
void record_exit(struct mpi_thread *own);
void record_call(const struct call *call);
/* Writes what a thread has held back. */
void record_flush(struct thread *thread, struct mpi_thread *own);
/*
 * Opens or closes a stretch of the time that MPI's is compared with. A call counts whole or not at
 * all, so that happens no earlier than the latest call's end. Async-signal-safe.
 */
void record_span(struct thread *thread, bool is_open, uint64_t time);
/* Forgets all totals, and the time of all stretches, which must be closed. */
void record_reset(void);

#endif
