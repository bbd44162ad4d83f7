/* The threads that a timeline shows, and their names. */
#ifndef DB_QUERY_LANES_H
#define DB_QUERY_LANES_H

#include "common/buffer.h"
#include "db/query/profile.h"

struct lane_choice {
    bool all_threads;
    /* NULL or "" for all; or ranks as in 0,4-7 (threads if there is one rank); or a search for
     * names. */
    const char *filter;
};

struct lanes {
    struct profile *profile;
    uint32_t *threads;
    size_t count, hidden_count;
    bool many_threads, many_processes, is_searched;
};

/* One for each traced thread; without `all_threads`, not for the quiet ones (waiting.h). */
void lanes_choose(struct lanes *lanes, struct profile *profile, struct lane_choice choice);
void lanes_free(struct lanes *lanes);
struct thread lanes_thread(const struct lanes *lanes, size_t lane);
/* Appends what selects some lanes: their ranks if they are whole ones, or else their threads. */
void lanes_list(const struct lanes *lanes, size_t first, size_t count, struct buffer *ranks,
                struct buffer *threads);
/* Appends a name as short as the run allows, or a full description. */
void lanes_name(const struct lanes *lanes, size_t lane, bool full, struct buffer *out);

#endif
