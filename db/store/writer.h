/*
 * Writes a database from rows in their final order and numbering. Each kind of row is a sequence of
 * its own, so kinds may be interleaved. Failures are reported by writer_finish.
 */
#ifndef DB_STORE_WRITER_H
#define DB_STORE_WRITER_H

#include "common/error.h"
#include "db/model.h"

struct writer;

struct writer *writer_create(const char *folder, size_t metric_count, uint32_t context_count,
                             struct error *err);
void writer_destroy(struct writer *writer);

void writer_string(struct writer *writer, const char *text);
void writer_module(struct writer *writer, const struct module *module);
void writer_scope(struct writer *writer, const struct scope *scope);
/* In pre-order. `size` counts the context and all below it. */
void writer_context(struct writer *writer, const struct context *context, uint32_t size);
void writer_source(struct writer *writer, uint32_t file, const void *text, size_t size,
                   bool is_newer);

/* A thread's trace comes before the thread. Its values are sorted by metric, then context. */
void writer_trace(struct writer *writer, const struct trace_record *record);
void writer_thread(struct writer *writer, const struct thread *thread, const struct value *values,
                   size_t count);
/* A track's points come before the track, and that before its thread. */
void writer_point(struct writer *writer, const struct point *point);
void writer_track(struct writer *writer, const struct track *track);
/* Tables are numbered as they come. A row comes before its thread. */
void writer_table(struct writer *writer, const struct table *table);
void writer_row(struct writer *writer, uint32_t table, const uint64_t *cells);
/* All values once more, sorted by metric, context and thread. */
void writer_context_value(struct writer *writer, uint32_t thread, const struct value *value);

/* Fills in what the rows determine: the metrics' totals and the counts of rows. */
bool writer_finish(struct writer *writer, struct overview *overview, bool durable,
                   struct error *err);

#endif
