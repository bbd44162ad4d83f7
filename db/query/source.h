/* A source file from the database or else from this machine, with the cost of each line.
 * Filters hide rows and not lines, so they change none of these costs. */
#ifndef DB_QUERY_SOURCE_H
#define DB_QUERY_SOURCE_H

#include "common/buffer.h"
#include "db/query/lens.h"

struct source_text {
    uint32_t file, line_count;
    bool has_costs;      /* until then they are zero */
    char **lines;        /* [0] is line 1; without the line ending */
    uint64_t *costs;     /* likewise: the line itself and the calls on it, recursion counted once */
    char *path_here;     /* of a file of that name on this machine, or NULL */
    const char *warning; /* if this text or the file here may not be what was measured; or NULL */
    struct buffer bytes;
};

bool source_any(const struct profile *profile);
/* `file` comes from a label, and `lens` may be NULL. NULL if there is no text to be had. */
struct source_text *source_open(struct profile *profile, uint32_t file, const struct lens *lens);
/* Returns `has_costs`. */
bool source_add_costs(struct source_text *source, struct profile *profile, uint32_t metric,
                      enum effort effort);
/* Whether source_open would give a text. */
bool source_exists(struct profile *profile, uint32_t file, const struct lens *lens);
/* The innermost line on a context's path that it would give the text of. Zeroed if there is none.
 */
struct source_place {
    uint32_t file, line;
    const char *path;
};

struct source_place source_place_of(struct profile *profile, uint32_t context,
                                    const struct lens *lens);
void source_expand_tabs(struct buffer *out, const char *line);
void source_close(struct source_text *source);

#endif
