/*
 * An open database, perhaps filtered and narrowed to a selection: what all views compute from.
 *
 * Reads do not fail, but may meet damage. Check profile_damage before showing what was computed.
 */
#ifndef DB_QUERY_PROFILE_H
#define DB_QUERY_PROFILE_H

#include "db/model.h"
#include "db/query/filter.h"
#include "db/query/formula.h"
#include "db/query/selection.h"

struct database;
struct profile;

/* For work that can be spread over the time between keys. A step takes a few milliseconds. */
enum effort { IF_QUICK, ONE_STEP, TO_THE_END };

/* Opens a database, or converts anything that `db build` accepts. */
struct profile *profile_open(const char *path, struct error *err);
/* Takes it over. NULL for NULL. */
struct profile *profile_of_database(struct database *db);
/* Another profile of the same data, with the same filters but no selection. */
struct profile *profile_copy(struct profile *original);
/* The one that was opened: unfiltered, and without a selection. Not held. */
struct profile *profile_original(struct profile *profile);
/* One with the same selection, but no filter. Not held: it lasts until the next call. */
struct profile *profile_unfiltered(struct profile *profile);
bool profile_is_filtered(const struct profile *profile);
/* Whether its metric is the time in a trace of states, which tells little of loops and lines. */
bool profile_is_of_states(const struct profile *profile);
/* Each hold needs a close of its own. */
struct profile *profile_hold(struct profile *profile);
void profile_close(struct profile *profile);
/* Puts a metric's values in memory, before profile_add_by_thread is asked for nearly all of them.
 */
void profile_index(struct profile *profile, uint32_t metric);
/* Frees what can be computed again. */
void profile_forget(struct profile *profile);
const struct error *profile_damage(const struct profile *profile);
/* Reads everything, so that profile_damage knows of any. */
void profile_check(struct profile *profile);

/* Call these in this order, each but the last at most once, and before any view is made. */

/* Without it, the hidden metrics lie beyond the overview's count. */
void profile_show_all_metrics(struct profile *profile);
/* For a copy of an unfiltered profile. Sets `hits[i]` if filter i matched anything. */
void profile_filter(struct profile *profile, const struct filter *filters, size_t count,
                    bool *hits);
/* A time range in a trace of states replaces the metrics by one, the time itself. */
bool profile_select(struct profile *profile, const struct selection *selection, struct error *err);
/* `NAME=FORMULA`. On failure `position` is where in it the fault lies. */
bool profile_add_formula(struct profile *profile, const char *definition, size_t *position,
                         struct error *err);

/* Of the whole run, whatever the selection. */
const struct overview *profile_overview(const struct profile *profile);
size_t profile_bytes(const struct profile *profile);
/* The usual ratios of the counters that there are, and then the formulas that were added. */
const struct derived *profile_derived(struct profile *profile, size_t *count);

bool profile_has_thread(const struct profile *profile, uint32_t thread);
bool profile_has_time(const struct profile *profile);
void profile_time_range(const struct profile *profile, uint64_t *from, uint64_t *to);
uint64_t profile_total(struct profile *profile, uint32_t metric);
/* For `count` contexts from `first` on, and perhaps their end: the cost of all before each. */
void profile_read_sums(struct profile *profile, uint32_t metric, uint32_t first, size_t count,
                       uint64_t *sums);
uint64_t profile_thread_total(struct profile *profile, uint32_t thread, uint32_t metric);
/* Of the contexts from `start` to before `end`. */
uint64_t profile_sum(struct profile *profile, uint32_t metric, uint32_t start, uint32_t end);
uint64_t profile_inclusive(struct profile *profile, uint32_t metric, uint32_t context);
/* A frame's cost without its real and inlined callees; a loop's also without its inner loops. */
uint64_t profile_exclusive(struct profile *profile, uint32_t metric, uint32_t context);
/* The context of MAIN_THREAD_FRAME, or else the root: where to look first. */
uint32_t profile_main_context(struct profile *profile);

/* Gives a thread's values in the selected time. A context and a metric may come more than once. */
typedef void value_visitor(void *state, uint32_t thread, struct value value);
void profile_visit_values(struct profile *profile, uint32_t thread, value_visitor *visit,
                          void *state);

/* The ranks or threads that statistics are over. */
struct population {
    enum unit unit; /* ranks, unless threads were asked for or only one rank is selected */
    uint32_t count;
    uint32_t *member_of; /* by thread; `count` for one that does not belong */
    uint32_t *threads;   /* the first of each member */
};

const struct population *profile_population(struct profile *profile);
/* Adds to totals[thread] the values at the contexts from `start` to before `end`. */
void profile_add_by_thread(struct profile *profile, uint32_t metric, uint32_t start, uint32_t end,
                           uint64_t *totals);

/* For db/query and db/export alone. */
struct database *profile_database(const struct profile *profile);

#endif
