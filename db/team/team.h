/*
 * Members that build one database together: threads of this process, or MPI ranks. They have only
 * messages in common, so both kinds run the same code. Member 0 leads.
 *
 * All but the three calls for two members are collective: every member makes them, in one order.
 */
#ifndef DB_TEAM_TEAM_H
#define DB_TEAM_TEAM_H

#include "common/buffer.h"
#include "common/cursor.h"
#include "common/error.h"

#define TEAM_NOBODY UINT32_MAX

struct team {
    uint32_t member, size;
    bool shares_memory;
    /* Sends to one member while it receives from another. Either may be TEAM_NOBODY. */
    void (*exchange)(struct team *team, uint32_t to, const struct buffer *out, uint32_t from,
                     struct buffer *in);
    void *state;
};

/* Of one member, who never exchanges anything. */
#define TEAM_OF_ONE ((struct team){ .size = 1, .shares_memory = true })

/* Runs `work` in up to `size` threads. The caller's leads, and its result is returned. */
typedef bool team_work(struct team *team, void *state, struct error *err);
bool team_of_threads(uint32_t size, team_work *work, void *state, struct error *err);

/* Whether this process is one of several that an MPI launcher started. */
bool team_was_launched(void);
/* Loads that launcher's MPI library. Leave before exiting. */
bool team_join_mpi(struct team *team, struct error *err);
void team_leave_mpi(struct team *team);

static inline struct cursor team_read(const struct buffer *message)
{
    return cursor_over(message->size ? (const void *)message->bytes : "", message->size);
}

/* Messages between two members arrive in order. One that is received replaces what `in` held. */
void team_send(struct team *team, uint32_t to, const struct buffer *out);
void team_receive(struct team *team, uint32_t from, struct buffer *in);
void team_exchange(struct team *team, uint32_t to, const struct buffer *out, uint32_t from,
                   struct buffer *in);

/*
 * Joins all members' states in the leader's, along a binomial tree. What a member absorbs always
 * follows what it has, in the order of the members, and it packs only after absorbing.
 */
typedef void team_packer(void *state, struct buffer *out);
typedef void team_absorber(void *state, uint32_t from, struct cursor *in);
void team_reduce(struct team *team, team_packer *pack, team_absorber *absorb, void *state);
/* The member that this one is absorbed by; TEAM_NOBODY for the leader. */
uint32_t team_parent(const struct team *team);

/* Gives everyone the leader's bytes. */
void team_broadcast(struct team *team, struct buffer *bytes);
/* Gives the leader everyone's bytes, one member's after the other's. */
void team_gather(struct team *team, struct buffer *bytes);
/* Gives everyone the sums. */
void team_sum(struct team *team, uint64_t *values, size_t count);
/* The sum of `value` over the members before this one, and over all. */
uint64_t team_sum_before(struct team *team, uint64_t value, uint64_t *total);
/* Whether all are `ok`. If not, everyone gets the error of the first who is not. */
bool team_agree(struct team *team, bool ok, struct error *err);

#endif
