/* Finds the same code in another view. */
#ifndef DB_QUERY_SUBJECT_H
#define DB_QUERY_SUBJECT_H

#include "db/query/view.h"

struct subject subject_of_row(struct view *view, const struct row *row);
struct subject subject_of_context(struct profile *profile, uint32_t context);
/* The parent of its context. Zeroed if that is the root, or not known. */
struct subject subject_around(struct profile *profile, const struct subject *subject);
/* The one with the most cost of those that have this scope, or 0. */
uint32_t subject_costliest_context(struct profile *profile, uint32_t metric, uint32_t scope);
/* Whether a table's row is about that thread and time, if they are known, or else about that code.
 */
bool subject_concerns(struct view *view, const struct row *row, const struct subject *subject);
/* Appends the lists and the range that select what a table's row is about. False if none would. */
bool subject_selection(struct view *view, const struct row *row, struct buffer *ranks,
                       struct buffer *threads, struct buffer *time);
/* The row of code that comes closest, or NULL. The view must not be flattened. */
struct row *subject_find(struct view *view, const struct subject *subject);

/* Finds the rows of one view again in another of the same type, which is not flattened. */
struct twins {
    struct view *view, *other;
    struct row **found; /* private, like the next; start them zeroed */
    size_t capacity;
};

/* The same row; or if it is gone, what has become of its parent. */
struct row *twins_find(struct twins *twins, const struct row *other);
void twins_free(struct twins *twins);
/* The same function in another database, or 0. */
uint32_t subject_twin_function(struct profile *profile, struct profile *other, uint32_t function);

/* The costliest of the functions that are most like the name, or scope N for "#N". 0 if there is
 * none. */
uint32_t subject_function_named(struct profile *profile, const char *name, uint32_t metric);
/* By its own cost. 0 if there is none. */
uint32_t subject_hottest_function(struct profile *profile, uint32_t metric);
/* Whether any context has this scope. */
bool subject_is_scope(struct profile *profile, uint32_t scope);
const char *subject_name(struct profile *profile, uint32_t function);
/* Of a scope's source file when it was measured, or else of its binary. */
const char *subject_path(struct profile *profile, uint32_t scope);

#endif
