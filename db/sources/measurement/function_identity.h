/* Makes one function of the copies that different compilation units describe differently. */
#ifndef DB_SOURCES_MEASUREMENT_FUNCTION_IDENTITY_H
#define DB_SOURCES_MEASUREMENT_FUNCTION_IDENTITY_H

#include "struct/outline.h"

/*
 * Gives a copy that lacks its parameters or its line those of the one function that it can be.
 * Only the scopes around `addresses` count, so the rest of the outline makes no difference.
 */
void functions_unify(struct outline *outline, const uint64_t *addresses, size_t count);

#endif
