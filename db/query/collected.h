/* For the views that interpret a collector's tables. They read those unfiltered. */
#ifndef DB_QUERY_COLLECTED_H
#define DB_QUERY_COLLECTED_H

#include "db/query/view.h"
#include "db/store/database.h"

/* `types` has a letter for each field: amount, text, context, time ("w") or index. */
bool collected_has_fields(const struct table *table, const char *types, size_t count);
/* Without rows if there is none. Sets `fault` if there is one that cannot be used. */
struct table_cells collected_open(struct database *db, const char *name, const char *types,
                                  size_t count, const char **fault);

/* The threads and GPU streams of a thread's process. */
struct range collected_process(struct database *db, uint32_t thread);
/* Whether any of them is. */
bool collected_is_selected(const struct profile *profile, struct range threads);

/* The innermost frame that is not inlined. */
uint32_t collected_function(struct database *db, uint32_t context);
/* That frame, for other views of the profile. */
struct subject collected_subject(struct profile *profile, uint32_t context);

/* Of `time`, spread from `begin` to `end`, the part in the profile's time range. */
uint64_t collected_time_within(const struct profile *profile, uint64_t begin, uint64_t end,
                               uint64_t time);
/* Whether what ended then is counted in that range. */
bool collected_ends_within(const struct profile *profile, uint64_t end);

#endif
