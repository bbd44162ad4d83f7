/*
 * Reads a database that `db build` has made, from any input:
 *
 *     cc analysis.c $(pkg-config --cflags --libs tview-database)
 *
 * Everything is numbered from 0, and decoded when it is asked for. A function that is given a
 * number beyond the last returns false. Reads do not fail on damage, but give values that are safe
 * to use: ask tview_damage before you trust a result. Texts last until the database is closed, and
 * are "" if unknown. Times are nanoseconds from the run's start. One thread at a time may use a
 * database. Without memory the process exits.
 *
 * Within a version, nothing here changes, and functions are only added.
 */
#ifndef TVIEW_DATABASE_H
#define TVIEW_DATABASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define TVIEW_DATABASE_VERSION 1

struct tview_database;

/* `version` is TVIEW_DATABASE_VERSION. On failure it returns NULL, and `error` says why. */
struct tview_database *tview_open(const char *folder, unsigned version, char *error,
                                  size_t error_size);
void tview_close(struct tview_database *db);
/* NULL, or the first damage that a read has met. */
const char *tview_damage(const struct tview_database *db);

struct tview_run {
    const char *command;
    uint64_t duration;
    uint32_t ranks, threads, contexts, metrics, tables, notes;
    /* If so a record says what a thread does until the next; or else what it did since the last. */
    bool trace_has_states;
};

struct tview_run tview_run(struct tview_database *db);
/* What lowers trust in the data. NULL beyond the last. */
const char *tview_note(struct tview_database *db, uint32_t note);

/* An amount of 1 is 10^-decimals of the unit. */
struct tview_metric_info {
    const char *name, *unit, *description;
    unsigned decimals;
    uint64_t total;
};

bool tview_metric(struct tview_database *db, uint32_t metric, struct tview_metric_info *info);

enum tview_kind {
    TVIEW_ROOT,
    TVIEW_FUNCTION = 3,
    TVIEW_INLINE,
    TVIEW_LOOP,
    TVIEW_LINE,
    TVIEW_INSTRUCTION
};

/* One tree, in pre-order from the root, 0. A context's subtree is those from it to before `end`. */
struct tview_context {
    uint32_t parent, end;
    enum tview_kind kind;
    const char *name; /* of a function */
    const char *file, *module, *call_file;
    uint32_t line, call_line;
    uint64_t address; /* of an instruction, in its module */
};

bool tview_context(struct tview_database *db, uint32_t context, struct tview_context *info);
/* Of a context's subtree, over all threads. 0 beyond the last. */
uint64_t tview_inclusive(struct tview_database *db, uint32_t context, uint32_t metric);

struct tview_thread {
    const char *host, *program, *label;
    int32_t rank; /* -1 for none */
    uint32_t pid, number;
    bool is_gpu_stream;
    uint64_t values, records;
    uint32_t tracks;
};

bool tview_thread(struct tview_database *db, uint32_t thread, struct tview_thread *info);

/* What was measured at a context itself. Nearly always that is a leaf, such as an instruction. */
struct tview_value {
    uint32_t context, metric;
    uint64_t amount;
};

bool tview_value(struct tview_database *db, uint32_t thread, uint64_t number,
                 struct tview_value *value);

#define TVIEW_IDLE UINT32_MAX

/* A thread's come in order of time. Only a trace without states has metrics and amounts. */
struct tview_record {
    uint64_t time;
    uint32_t context; /* or TVIEW_IDLE */
    uint32_t metric;
    uint64_t amount;
};

bool tview_record(struct tview_database *db, uint32_t thread, uint64_t number,
                  struct tview_record *record);

/* A quantity over time. Those of a process are with its first thread. */
struct tview_track_info {
    const char *name, *unit;
    unsigned decimals;
    bool is_count; /* so far; otherwise a level */
    uint64_t points;
};

bool tview_track(struct tview_database *db, uint32_t thread, uint32_t track,
                 struct tview_track_info *info);
bool tview_point(struct tview_database *db, uint32_t thread, uint32_t track, uint64_t number,
                 uint64_t *time, uint64_t *value);

struct tview_table_info {
    const char *name, *description;
    uint32_t columns;
    uint64_t rows;
};

enum tview_cell_type {
    TVIEW_CELL_AMOUNT,
    TVIEW_CELL_TEXT,
    TVIEW_CELL_CONTEXT,
    TVIEW_CELL_TIME,
    TVIEW_CELL_INDEX
};

struct tview_column {
    const char *name, *unit;
    enum tview_cell_type type;
    unsigned decimals;
};

struct tview_cell {
    uint32_t thread;  /* of its row */
    uint64_t number;  /* an index is a number plus one, or 0 for none */
    const char *text; /* if it is one */
};

bool tview_table(struct tview_database *db, uint32_t table, struct tview_table_info *info);
bool tview_column(struct tview_database *db, uint32_t table, uint32_t column,
                  struct tview_column *info);
bool tview_cell(struct tview_database *db, uint32_t table, uint64_t row, uint32_t column,
                struct tview_cell *cell);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
