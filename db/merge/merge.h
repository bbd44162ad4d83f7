/*
 * Collects what sources read, and writes it as a database. Equal strings, modules, scopes and
 * contexts become one. The result does not depend on the order in which anything was added.
 *
 * Memory follows the number of contexts: each thread's values and trace wait in a temporary file.
 *
 * Each member of a team has a merge of its own. The threads of one member must all come before
 * those of the next, and a rank must lie with one member. Creating and writing are collective.
 */
#ifndef DB_MERGE_MERGE_H
#define DB_MERGE_MERGE_H

#include "common/error.h"
#include "db/model.h"
#include "db/team/team.h"

struct merge;

/* The database and the temporary file go into `folder`, which must exist. */
struct merge *merge_create(const char *folder, struct team *team, struct error *err);
void merge_destroy(struct merge *merge);

/* Each returns a number that is valid in this merge only. The root context is 0. */
uint32_t merge_string(struct merge *merge, const char *text);
uint32_t merge_module(struct merge *merge, const struct module *module);
uint32_t merge_scope(struct merge *merge, const struct scope *scope);
uint32_t merge_context(struct merge *merge, const struct context *context);
/* Metrics are matched by name, unit and scale, and keep the order in which they are first added. */
uint32_t merge_metric(struct merge *merge, const struct metric *metric);
/* Of the metrics of that name that this merge has. All members must do the same. */
void merge_set_run_set(struct merge *merge, const char *name, uint32_t set);

/*
 * Notes and metrics are listed stage by stage, and within a stage member by member. So if all go
 * through the same stages, their order does not depend on the size of the team.
 */
void merge_next_stage(struct merge *merge);

const char *merge_text(const struct merge *merge, uint32_t string);
struct metric merge_metric_of(const struct merge *merge, uint32_t metric);
struct scope merge_scope_of(const struct merge *merge, uint32_t scope);

/* Equal tables become one. Fields beyond its count must be zero. */
uint32_t merge_table(struct merge *merge, const struct table *table);

/* A file to copy into the database as the text of `file`. It may be newer than its binary. */
void merge_source_file(struct merge *merge, uint32_t file, const char *path, bool is_newer);
void merge_note(struct merge *merge, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Widens the run to include a span of time. The command of the earliest span is kept. */
void merge_span(struct merge *merge, uint64_t start, uint64_t end, const char *command);
void merge_trace_kind(struct merge *merge, enum trace_kind kind);
/* Marks the last `count` metrics as zero everywhere and of no interest. */
void merge_hide_metrics(struct merge *merge, size_t count);
void merge_origin(struct merge *merge, const char *origin);
/* For part of the span nothing was being recorded. The leader must say so. */
void merge_mark_gaps(struct merge *merge);
void merge_count_samples(struct merge *merge, uint64_t taken, uint64_t partial, uint64_t lost);
/* For a metric that counts its samples. */
void merge_weigh_samples(struct merge *merge, uint32_t metric, uint64_t count, uint64_t sum);

/*
 * One thread at a time. Times are within a span, and do not decrease. A thread with a trace of
 * costs gives all its cost as trace records, any other as values.
 */
void merge_begin_thread(struct merge *merge, const struct thread *thread);
void merge_value(struct merge *merge, const struct value *value);
void merge_trace(struct merge *merge, const struct trace_record *record);
/* One cell for each field: an amount, a string, a context or a time. */
void merge_row(struct merge *merge, uint32_t table, const uint64_t *cells);
void merge_end_thread(struct merge *merge);
/* A track of the thread that has just ended. */
void merge_track(struct merge *merge, const struct track *track, const struct point *points,
                 size_t count);

/* Whether it is no use to go on, since merge_write will fail. */
bool merge_has_failed(const struct merge *merge);
/*
 * Needs at least one thread and one metric in the team. It is the last two fifths of a task
 * (progress_stage). With `durable`, waits for the disk.
 */
bool merge_write(struct merge *merge, bool durable, struct error *err);

#endif
