/*
 * An open database with a selection applied: what all views compute from.
 *
 * Reads do not fail, but may meet damage. Check profile_damage before showing what was computed.
 */
#ifndef DB_QUERY_PROFILE_H
#define DB_QUERY_PROFILE_H

#include "db/model.h"
#include "db/query/selection.h"

struct profile;

/* Opens a database, or converts anything that `db build` accepts. */
struct profile *profile_open(const char *path, struct error *err);
void profile_close(struct profile *profile);
const struct error *profile_damage(const struct profile *profile);
/* Reads everything, so that profile_damage knows of any. */
void profile_check(struct profile *profile);

/* Call it before selecting. Without it, the hidden metrics lie beyond the overview's count. */
void profile_show_all_metrics(struct profile *profile);
/*
 * Narrows the profile. Call it at most once, before any view is made. A time range in a trace of
 * states replaces the metrics by one, the time itself.
 */
bool profile_select(struct profile *profile, const struct selection *selection, struct error *err);

/* Of the whole run, whatever the selection. */
const struct overview *profile_overview(const struct profile *profile);
size_t profile_bytes(const struct profile *profile);

bool profile_has_thread(const struct profile *profile, uint32_t thread);
void profile_time_range(const struct profile *profile, uint64_t *from, uint64_t *to);
uint64_t profile_total(struct profile *profile, uint32_t metric);
uint64_t profile_thread_total(struct profile *profile, uint32_t thread, uint32_t metric);
uint64_t profile_inclusive(struct profile *profile, uint32_t metric, uint32_t context);
/* A frame's cost without its real and inlined callees; a loop's also without its inner loops. */
uint64_t profile_exclusive(struct profile *profile, uint32_t metric, uint32_t context);

/* The context of MAIN_THREAD_FRAME, or else the root: where to look first. */
uint32_t profile_main_context(struct profile *profile);

/* Gives a thread's values in the selected time. A context and a metric may come more than once. */
typedef void value_visitor(void *state, uint32_t thread, struct value value);
void profile_visit_values(struct profile *profile, uint32_t thread, value_visitor *visit,
                          void *state);

/* For db/query and db/export alone. */
struct database *profile_database(const struct profile *profile);

#endif
