/* Where the threads of an unended process are: by its launcher's look, and by its samples. */
#ifndef DB_SOURCES_MEASUREMENT_LAST_SEEN_H
#define DB_SOURCES_MEASUREMENT_LAST_SEEN_H

#include "db/sources/measurement/feed.h"

/* Has no nodes or threads if the launcher has not looked at the process. */
struct last_seen {
    uint64_t time, cpu_time; /* of the look, and the process's until then */
    struct definitions *definitions;
    struct seen_thread {
        uint64_t kernel_id, state, since, node;
        uint32_t context; /* once it is placed */
    } * threads;
    size_t count;
};

void last_seen_read(struct last_seen *seen, const struct log *log, struct binaries *binaries,
                    struct merge *merge);
/* Finds the contexts. */
void last_seen_place(struct last_seen *seen, struct cost_reader *reader);
/* For the feed's thread, which is the last of its stream. None if it may have ended. */
void last_seen_add_row(const struct last_seen *seen, struct feed *feed, uint32_t kernel_id);
void last_seen_free(struct last_seen *seen);

#endif
