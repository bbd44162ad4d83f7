/* A source file as the database saved it, with the cost of each line. */
#ifndef DB_QUERY_SOURCE_H
#define DB_QUERY_SOURCE_H

#include "common/buffer.h"
#include "db/query/profile.h"

struct source_text {
    uint32_t line_count;
    char **lines;    /* [0] is line 1; without the line ending */
    uint64_t *costs; /* likewise: the line itself and the calls on it, recursion counted once */
    struct buffer bytes;
};

bool source_any(const struct profile *profile);
/* `file` comes from a label. NULL if the database has no copy of it. */
struct source_text *source_open(struct profile *profile, uint32_t file, uint32_t metric);
void source_close(struct source_text *source);

#endif
