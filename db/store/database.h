/*
 * Reads a database. Opening reads the manifest and the index; the rest is decoded on demand.
 *
 * Reads do not fail. On damage they give values that are safe to use, and database_damage says what
 * happened: check it before showing anything that was computed. One thread at a time.
 */
#ifndef DB_STORE_DATABASE_H
#define DB_STORE_DATABASE_H

#include "common/buffer.h"
#include "common/error.h"
#include "db/model.h"

struct database;

struct range {
    uint64_t start, end;
};

/* Another tree for a database's contexts, in pre-order and with its siblings in the usual order. */
struct shape {
    struct context *contexts;
    uint32_t *sizes; /* of the subtrees */
    uint32_t count;
    uint32_t *places; /* for each of the original's contexts, the one that takes its costs */
};

/* Whether the folder is meant to be a database, be it a damaged one. */
bool database_is_at(const char *folder);
/* Whether a database can have so many metrics, threads and contexts. `path` is for the message. */
bool database_check_counts(const struct overview *overview, const char *path, struct error *err);
struct database *database_open(const char *folder, struct error *err);
/*
 * Takes over the shape's arrays. The original must be unshaped, and outlive the result, which can
 * do all but database_add_by_thread and database_check.
 */
struct database *database_reshape(struct database *original, const struct shape *shape);
/*
 * The same database, unshaped, for another thread. Make and close it while no one reads
 * the first, to which closing passes any damage.
 */
struct database *database_twin(struct database *db);
void database_close(struct database *db);
const struct error *database_damage(const struct database *db);
/* Verifies every checksum and reference, and that all copies of the values agree. */
void database_check(struct database *db);

const struct overview *database_overview(const struct database *db);
void database_name_origin(struct database *db, const char *origin);
size_t database_bytes(const struct database *db);

/* Valid until the database is closed. */
const char *database_string(struct database *db, uint32_t string);
struct module database_module(struct database *db, uint32_t module);
struct scope database_scope(struct database *db, uint32_t scope);
uint32_t database_scope_count(const struct database *db);
bool database_has_sources(const struct database *db);
/* Appends the saved copy of a source file, if there is one. It may be newer than its binary. */
bool database_source(struct database *db, uint32_t file, struct buffer *text, bool *is_newer);

/* Contexts are numbered in pre-order from the root, 0: a subtree is [context, its end). */
struct context database_context(struct database *db, uint32_t context);
uint32_t database_context_kind(struct database *db, uint32_t context);
uint32_t database_context_end(struct database *db, uint32_t context);
/* Makes those three quick, for a pass over all. Loads `most` more; true once it has them all. */
bool database_load_tree(struct database *db, uint32_t most);
/* Once it is loaded. It has no `places`, unless the database is reshaped. */
const struct shape *database_tree(const struct database *db);
/* Frees what was decoded and can be again. */
void database_forget(struct database *db);
/* database_sum_before of `count` contexts from `first` on, of which the last may be their end. */
void database_read_sums(struct database *db, uint32_t metric, uint32_t first, size_t count,
                        uint64_t *sums);
/* The sum, over all threads, of the values at the contexts before `context`. */
uint64_t database_sum_before(struct database *db, uint32_t metric, uint32_t context);

struct thread database_thread(struct database *db, uint32_t thread);
uint64_t database_thread_total(struct database *db, uint32_t thread, uint32_t metric);
struct range database_thread_values(struct database *db, uint32_t thread);
struct value database_thread_value(struct database *db, uint64_t row);
/* Adds to totals[thread] each thread's values at the contexts in `contexts`. */
void database_add_by_thread(struct database *db, uint32_t metric, struct range contexts,
                            uint64_t *totals);
/* All values of one metric, for database_keyed_value. Several may be at one thread and context. */
struct range database_metric_values(struct database *db, uint32_t metric);
struct value database_keyed_value(struct database *db, uint32_t metric, uint64_t row,
                                  uint32_t *thread);

struct range database_trace(struct database *db, uint32_t thread);
/* The times of its first and last records. */
struct range database_trace_times(struct database *db, uint32_t thread);
/* The first of a thread's records `within` whose time is at least `time`. */
uint64_t database_trace_search(struct database *db, struct range within, uint64_t time);
struct trace_record database_trace_record(struct database *db, uint64_t row);

/* Some records in a row, valid until the trace is next read. There is at least one. */
struct trace_run {
    size_t count;
    const uint64_t *times;             /* only if they were asked for */
    const uint64_t *metrics, *weights; /* meaningless for idle records */
    const uint64_t *symbols;
};

/* From `rows.start` on, and none from `rows.end` on. */
struct trace_run database_trace_run(struct database *db, struct range rows, bool with_times);
/* The rows, in one block, in or at whose end the first record at or after `time` is. */
struct range database_trace_near(struct database *db, struct range within, uint64_t time);

/* A symbol stands for a context, or TRACE_IDLE. The commonest come first. There is at least one. */
uint32_t database_symbol_count(struct database *db);
uint32_t database_symbol_context(struct database *db, uint64_t symbol);

/* The coarse level has some of the records, with their times and symbols, and is quick to read. */
struct range database_coarse_trace(struct database *db, uint32_t thread);
uint64_t database_coarse_search(struct database *db, struct range within, uint64_t time);
uint64_t database_coarse_time(struct database *db, uint64_t row);
uint32_t database_coarse_symbol(struct database *db, uint64_t row);

/* Tracks are numbered through, thread after thread, and so are their points. */
struct range database_tracks(struct database *db, uint32_t thread);
struct track database_track(struct database *db, uint64_t track);
struct range database_points(struct database *db, uint64_t track);
/* The first of a track's points `within` whose time is at least `time`. */
uint64_t database_point_search(struct database *db, struct range within, uint64_t time);
struct point database_point(struct database *db, uint64_t row);

struct table_cells {
    struct table table;
    uint64_t row_count;
    struct column *columns[MAX_FIELDS + 1]; /* private */
};

uint32_t database_table_count(const struct database *db);
struct table database_table(struct database *db, uint32_t number);
struct table_cells database_cells(struct database *db, uint32_t number);
uint32_t database_cell_thread(struct database *db, const struct table_cells *cells, uint64_t row);
uint64_t database_cell(struct database *db, const struct table_cells *cells, uint64_t row,
                       size_t field);

#endif
