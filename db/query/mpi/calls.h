/* Single MPI calls, for the timeline. Each function is false if there is no such call. */
#ifndef DB_QUERY_MPI_CALLS_H
#define DB_QUERY_MPI_CALLS_H

#include "common/buffer.h"
#include "db/query/mpi/job.h"

struct mpi_call {
    struct range rows; /* of the job's events: one for each message, and at least one */
    struct mpi_event first;
};

bool mpi_has_calls(struct profile *profile);

/* The one at `time`, or else the longest of the first few between `from` and `to`. */
bool mpi_call_near(struct profile *profile, uint32_t thread, uint64_t time, struct range within,
                   struct mpi_call *call);
/* The next (1) or the previous (-1) one that `time` is not in. */
bool mpi_call_beside(struct profile *profile, uint32_t thread, uint64_t time, int direction,
                     struct mpi_call *call);
/* At the other end of the message that the call waited for longest, or else of its first. */
bool mpi_call_partner(struct profile *profile, const struct mpi_call *call,
                      struct mpi_call *partner, struct error *err);

/* Each appends words on one line. */
void mpi_call_place(struct profile *profile, const struct mpi_call *call, struct buffer *out);
void mpi_call_message(struct profile *profile, uint64_t row, struct buffer *out);
/* Nothing if it did not wait. Returns the row of the message that it waited for, or its first. */
uint64_t mpi_call_wait(struct profile *profile, const struct mpi_call *call, struct buffer *out);
/* Whether that answers at once: the messages are few, or have been matched. */
bool mpi_waits_are_at_hand(struct profile *profile);

#endif
