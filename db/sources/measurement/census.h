/*
 * Looks at the header of each log, and deals the logs out to a team. Each member looks at some, the
 * leader sorts them as their threads will be sorted, and each member gets about equally many bytes.
 */
#ifndef DB_SOURCES_MEASUREMENT_CENSUS_H
#define DB_SOURCES_MEASUREMENT_CENSUS_H

#include "db/sources/measurement/run_notes.h"
#include "db/sources/source.h"

/* Of the whole run, and the same for all members. */
struct run_facts {
    uint64_t log_count; /* of those that can be read */
    uint64_t start_real, cpu_time, most_cpu_time;
    uint32_t stop_cause;
    bool was_paused, is_traced;
    uint32_t has_calls, wants_calls;                      /* as in a log's header */
    char bad_ending[sizeof((struct process *)0)->ending]; /* of any process, or "" */
    bool has_shifted_clocks;
    struct usage usage;
    uint32_t first_without_rank; /* the member after whose ranks there are no more */
    struct error first_failure;  /* of a log that was skipped */
};

struct census {
    struct string_table runs;
    struct string_table launches; /* the paths of their launch records */
    struct run_facts facts;
    struct process *processes; /* this member's, in order */
    size_t count;
    struct string_table paths;
};

/* Collective. Fails only for a file that is too new. Free the census in any case. */
bool census_take(struct census *census, struct merge *merge, const struct input *inputs,
                 size_t count, struct team *team, struct error *err);
void census_free(struct census *census);

#endif
