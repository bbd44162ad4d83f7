/*
 * Gives rows the costs of very many contexts in one pass over the sums, where row_add would look
 * each up. Between these two calls row_add only notes its contexts, which must not descend
 * and may each come three times.
 */
#ifndef DB_QUERY_BULK_H
#define DB_QUERY_BULK_H

#include "db/query/view.h"

void bulk_begin(struct view *view);
void bulk_note(struct view *view, struct row *row, uint32_t context, bool is_outermost);
void bulk_end(struct view *view);

#endif
