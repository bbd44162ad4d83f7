/* Where the threads of a job that has not ended were last seen. */
#ifndef DB_QUERY_STACKS_H
#define DB_QUERY_STACKS_H

#include "db/query/view.h"

/* Its heading says as much in one sentence. */
extern const struct view_type stacks_view;

bool stacks_have_data(struct profile *profile);
/* Whether that is so of the program itself, or of a rank's, and not just of a child. */
bool stacks_show_no_end(struct profile *profile);
/* Appends a frame of a row's stack, from the innermost, 0, with its line. False beyond the last. */
bool stacks_name_frame(struct view *view, const struct row *row, size_t depth, size_t width,
                       struct buffer *out);

#endif
