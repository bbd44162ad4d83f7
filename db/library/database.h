/*
 * Reads a database that `db build` has made, from any input:
 *
 *     cc analysis.c $(pkg-config --cflags --libs tview-database)
 *
 * Everything is numbered from 0, and decoded when it is asked for. A function returns false if it
 * is given a number beyond the last, and once any has met damage. So when a loop ends, ask
 * tview_db_damage which it was. Texts last until the database is closed, and are "" if unknown.
 * They are the measured program's, and may hold any bytes. Times are nanoseconds from the run's
 * start. One thread at a time may use a database. Without memory the process exits.
 *
 * A later version adds functions, and members at the ends of these structs. It fills in only those
 * of the version that tview_db_open was given. It may add values to the enums too.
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
struct tview_database *tview_db_open(const char *folder, unsigned version, char *error,
                                     size_t error_size);
void tview_db_close(struct tview_database *db);
/* NULL, or the first damage that a read has met. */
const char *tview_db_damage(const struct tview_database *db);

struct tview_db_run {
    const char *command;
    uint64_t duration;
    uint32_t ranks, threads, contexts, metrics, tables, notes;
    /* If so a record says what a thread does until the next; or else what it did since the last. */
    bool trace_has_states;
    uint64_t start; /* in nanoseconds since 1970; 0 if unknown */
    uint64_t samples, partial_stacks, lost_samples;
    bool has_gaps; /* for part of the duration nothing was being recorded */
};

void tview_db_get_run(struct tview_database *db, struct tview_db_run *info);
/* What lowers trust in the data. NULL beyond the last. */
const char *tview_db_get_note(struct tview_database *db, uint32_t note);

/* An amount of 1 is 10^-decimals of the unit. */
struct tview_db_metric {
    const char *name, *unit, *description;
    unsigned decimals;
    uint64_t total;
    bool is_untraced; /* the records of the trace do not have it */
};

bool tview_db_get_metric(struct tview_database *db, uint32_t metric, struct tview_db_metric *info);

enum tview_db_kind {
    TVIEW_DB_ROOT,
    TVIEW_DB_FUNCTION = 3,
    TVIEW_DB_INLINE,
    TVIEW_DB_LOOP,
    TVIEW_DB_LINE,
    TVIEW_DB_INSTRUCTION
};

/* One tree, in pre-order from the root, 0. A context's subtree is those from it to before `end`. */
struct tview_db_context {
    uint32_t parent, end;
    enum tview_db_kind kind;
    const char *name; /* of a function */
    const char *file, *module, *call_file;
    uint32_t line, call_line;
    uint64_t address; /* of an instruction, in its module */
    const char *module_path, *module_id;
    uint32_t scope; /* the same wherever one function, loop, line or instruction is reached */
};

bool tview_db_get_context(struct tview_database *db, uint32_t context,
                          struct tview_db_context *info);
/* The cost of a context's subtree, over all threads. */
bool tview_db_get_inclusive(struct tview_database *db, uint32_t context, uint32_t metric,
                            uint64_t *amount);
/* The same for each thread, into as many `amounts`. */
bool tview_db_get_by_thread(struct tview_database *db, uint32_t context, uint32_t metric,
                            uint64_t *amounts);

struct tview_db_thread {
    const char *host, *program, *label;
    int32_t rank; /* -1 for none */
    uint32_t pid, number;
    bool is_gpu_stream;
    uint64_t values, records;
    uint32_t tracks;
};

bool tview_db_get_thread(struct tview_database *db, uint32_t thread, struct tview_db_thread *info);

/* What was measured at a context itself. Nearly always that is a leaf, such as an instruction. */
struct tview_db_value {
    uint32_t context, metric;
    uint64_t amount;
};

bool tview_db_get_value(struct tview_database *db, uint32_t thread, uint64_t number,
                        struct tview_db_value *value);

#define TVIEW_DB_IDLE UINT32_MAX

/* A thread's come in order of time. Only a trace without states has metrics and amounts. */
struct tview_db_record {
    uint64_t time;
    uint32_t context; /* or TVIEW_DB_IDLE */
    uint32_t metric;
    uint64_t amount;
};

bool tview_db_get_record(struct tview_database *db, uint32_t thread, uint64_t number,
                         struct tview_db_record *record);

/* A quantity over time. Those of a process are with its first thread. */
struct tview_db_track {
    const char *name, *unit;
    unsigned decimals;
    bool is_count; /* so far; otherwise a level */
    uint64_t points;
};

struct tview_db_point {
    uint64_t time, value;
};

bool tview_db_get_track(struct tview_database *db, uint32_t thread, uint32_t track,
                        struct tview_db_track *info);
bool tview_db_get_point(struct tview_database *db, uint32_t thread, uint32_t track, uint64_t number,
                        struct tview_db_point *point);

struct tview_db_table {
    const char *name, *description;
    uint32_t columns;
    uint64_t rows;
};

enum tview_db_cell_type {
    TVIEW_DB_CELL_AMOUNT,
    TVIEW_DB_CELL_TEXT,
    TVIEW_DB_CELL_CONTEXT,
    TVIEW_DB_CELL_TIME,
    TVIEW_DB_CELL_INDEX
};

struct tview_db_column {
    const char *name, *unit;
    enum tview_db_cell_type type;
    unsigned decimals;
};

struct tview_db_cell {
    uint32_t thread;  /* of its row */
    uint64_t number;  /* an index is a number plus one, or 0 for none */
    const char *text; /* if it is one */
};

bool tview_db_get_table(struct tview_database *db, uint32_t table, struct tview_db_table *info);
bool tview_db_get_column(struct tview_database *db, uint32_t table, uint32_t column,
                         struct tview_db_column *info);
bool tview_db_get_cell(struct tview_database *db, uint32_t table, uint64_t row, uint32_t column,
                       struct tview_db_cell *cell);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
