/* Which loops of an outline are copies of one statement, and so one scope of the database. */
#ifndef DB_SOURCES_MEASUREMENT_LOOP_IDENTITY_H
#define DB_SOURCES_MEASUREMENT_LOOP_IDENTITY_H

#include "struct/outline.h"

/* What tells a loop from others with its function, file and line: the `address` of its scope. */
uint64_t loop_distinction(const struct outline *outline, const struct outline_scope *loop);
/*
 * For each scope that is a loop around one of the addresses: the `widths` of all such copies of it.
 * The caller frees the result.
 */
uint16_t *loop_widths(const struct outline *outline, const uint64_t *addresses, size_t count);

#endif
