/* Gathers perf's samples, which come in order of time, and gives them to a merge by thread. */
#ifndef DB_SOURCES_PERF_SAMPLES_H
#define DB_SOURCES_PERF_SAMPLES_H

#include "common/intern.h"
#include "db/merge/merge.h"
#include "db/sources/perf/lines.h"

struct perf_samples {
    struct merge *merge;
    struct key_table thread_ids;
    struct perf_thread *threads;
    size_t thread_capacity;
    struct string_table events;
    struct perf_event_total *totals; /* by metric */
    size_t total_capacity;
    uint64_t count;
    uint64_t steps_back; /* in the time of a thread */
    bool lacks_times, has_unnamed_event;
};

/* What a heading says, in a form that outlasts its line. */
struct perf_sample {
    uint32_t thread;
    struct trace_record record;
};

struct perf_sample perf_samples_begin(struct perf_samples *samples,
                                      const struct perf_heading *heading);
/* False if the event's total no longer fits. */
bool perf_samples_add(struct perf_samples *samples, const struct perf_sample *sample);
/* Afterwards `lacks_times` is also set if the times made no sense. */
void perf_samples_merge(struct perf_samples *samples, const char *host, const char *command);
void perf_samples_free(struct perf_samples *samples);

#endif
