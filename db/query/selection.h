/* A part of a run: some ranks, some threads, some time. A zeroed selection is the whole run. */
#ifndef DB_QUERY_SELECTION_H
#define DB_QUERY_SELECTION_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "db/model.h"

/* No ranges means every number. */
struct number_set {
    struct number_range {
        uint64_t first, last;
        enum { OF_ANY, OF_RANK, OF_PID } of; /* for threads */
        uint64_t owner;
    } * ranges;
    size_t count;
};

enum unit { UNIT_ANY, UNIT_RANK, UNIT_THREAD };

struct selection {
    struct number_set ranks, threads;
    uint64_t from, to; /* nanoseconds */
    bool has_time;
    enum unit unit; /* of statistics */
};

/* Adds a list such as `0,4-7`. */
bool number_set_parse(struct number_set *set, const char *text, struct error *err);
bool number_set_has(const struct number_set *set, int64_t number);
/* Likewise, but an item may be of one rank or process, as in `3:0-1,p4711:2`. */
bool selection_parse_threads(struct selection *selection, const char *text, struct error *err);
bool selection_has_thread(const struct selection *selection, const struct thread *thread);
/* `FROM:TO` in seconds; either may be left out. */
bool selection_parse_time(struct selection *selection, const char *text, struct error *err);
void selection_free(struct selection *selection);

#endif
