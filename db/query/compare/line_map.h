/* Where the lines of one text are in a later version of it. */
#ifndef DB_QUERY_COMPARE_LINE_MAP_H
#define DB_QUERY_COMPARE_LINE_MAP_H

#include "common/buffer.h"

struct line_map {
    uint32_t *lines; /* by line, from 1: the other text's, or 0 if it has none like it */
    uint32_t count;
};

/* Blanks do not count. The caller frees them.
 */
struct line_map line_map_create(const struct buffer *from, const struct buffer *to);

#endif
