/* Typed rows that a collector declares. `db` and the viewer show them without knowing it. */
#ifndef MEASURE_RUNTIME_TABLE_H
#define MEASURE_RUNTIME_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "common/log_format.h"
#include "measure/collector.h"

struct thread;

union cell {
    uint64_t number; /* an amount, a node of the thread's stream, or a time as log_now gives */
    const char *text;
};

/* While the process starts, at most LOG_MAX_TABLES times. The table must stay valid. */
uint32_t table_declare(const struct tview_table *table);
/* NULL beyond the last. */
const struct tview_table *table_numbered(uint32_t number);
/* Writes the declarations into a new log. */
void tables_define(struct thread *thread);
/* One cell for each field. Async-signal-safe, for the thread's own use as with sample.h. */
void table_add_row(struct thread *thread, uint32_t table, const union cell *cells);
/* Likewise. Gives a number to a text, for the fields of this thread's stream. */
void table_define_name(struct thread *thread, uint32_t number, const char *text);

/* The rest is for wrappers, outside thread_enter; for tables without texts; and not reentrant. */

/* A row that the caller changes in place from then on. Returns its cells, or NULL. */
uint64_t *table_add_tally(struct thread *thread, uint32_t table, const uint64_t *cells);
/* A row that begins no earlier than the thread's previous one ended. Seldom needs a system call. */
void table_add_event(struct thread *thread, uint32_t table, const uint64_t *cells, size_t count);
void table_add_mark(struct thread *thread, const struct log_mark *mark);

#endif
