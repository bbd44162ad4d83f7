/*
 * Writes a database from rows in their final order and numbering. Each kind of row is a sequence of
 * its own, so kinds may be interleaved. Failures are reported by writer_finish.
 *
 * In a team the leader writes the code, and each member some threads and some values by context,
 * which follow those of the member before.
 */
#ifndef DB_STORE_WRITER_H
#define DB_STORE_WRITER_H

#include "db/model.h"
#include "db/team/team.h"

struct writer;

/* What this member will write. */
struct writer_share {
    uint64_t threads, values, records, points;
};

/* Collective. The overview has the metrics and the contexts, and gets the other counts of rows. */
struct writer *writer_create(const char *folder, struct overview *overview,
                             struct writer_share share, struct team *team);
void writer_destroy(struct writer *writer);
/* Whether it is no use to go on. */
bool writer_has_failed(const struct writer *writer);

void writer_string(struct writer *writer, const char *text);
void writer_module(struct writer *writer, const struct module *module);
void writer_scope(struct writer *writer, const struct scope *scope);
/* In pre-order. `size` counts the context and all below it. */
void writer_context(struct writer *writer, const struct context *context, uint32_t size);
void writer_source(struct writer *writer, uint32_t file, const void *text, size_t size,
                   bool is_newer);
/* Numbers the contexts of the trace, and TRACE_IDLE, as they come: the commonest first. */
void writer_symbol(struct writer *writer, uint32_t context);
/* Tables are numbered as they come. */
void writer_table(struct writer *writer, const struct table *table);

/* A thread's trace, tracks and rows come before the thread. The record's context is a symbol. */
void writer_trace(struct writer *writer, const struct trace_record *record, bool is_idle);
/* A track's points come before the track. */
void writer_point(struct writer *writer, const struct point *point);
void writer_track(struct writer *writer, const struct track *track);
void writer_row(struct writer *writer, uint32_t number, const struct table *table,
                const uint64_t *cells);
/* Sorted by metric, then context. */
void writer_thread_value(struct writer *writer, const struct value *value);
/* Returns its number. */
uint32_t writer_thread(struct writer *writer, const struct thread *thread);

/*
 * All values once more, sorted by key and thread. A key is metric * contexts + context. This member
 * has those from `first_key` to before `end_key`, and the first one's metric has `sum` before it.
 */
void writer_begin_keys(struct writer *writer, uint64_t first_key, uint64_t sum);
void writer_keyed_value(struct writer *writer, uint64_t key, uint32_t thread, uint64_t amount);
void writer_end_keys(struct writer *writer, uint64_t end_key);

/* Collective. The leader's overview is complete. */
bool writer_finish(struct writer *writer, bool durable, struct error *err);

#endif
