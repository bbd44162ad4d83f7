/* Finds rows by name, also among those that are not loaded yet, and loads few others for it. */
#ifndef DB_QUERY_FIND_H
#define DB_QUERY_FIND_H

#include "common/pattern.h"
#include "db/query/view.h"

/*
 * Below the view's top: the next match after `cursor` (1), the one before it (-1), or the first
 * from it on (0), going round at the ends. NULL without any. Callers are searched only in open
 * rows.
 */
struct row *find_next(struct view *view, struct row *cursor, const struct pattern *pattern,
                      int direction);

#endif
