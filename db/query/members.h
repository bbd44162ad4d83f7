/* Names for the members of a population, and lists that select them. */
#ifndef DB_QUERY_MEMBERS_H
#define DB_QUERY_MEMBERS_H

#include "common/buffer.h"
#include "db/query/profile.h"

const char *members_unit(struct profile *profile);
/* Appends "3" for a rank. A thread is "1", or "3:1" of rank 3, or "p4711:1" of a process. */
void members_name(struct profile *profile, uint32_t member, struct buffer *out);
size_t members_widest_name(struct profile *profile);
/* Appends what selects just these, which are in order: ranks, or threads, as the unit is. */
void members_list(struct profile *profile, const uint32_t *members, size_t count,
                  struct buffer *out);
/* Likewise for threads of the database, whatever the unit. */
void members_list_threads(struct profile *profile, const uint32_t *threads, size_t count,
                          struct buffer *out);
/* And for the ranks of such threads. */
void members_list_ranks(struct profile *profile, const uint32_t *threads, size_t count,
                        struct buffer *out);

#endif
