/* What the views share to make their rows. */
#ifndef DB_QUERY_ROWS_H
#define DB_QUERY_ROWS_H

#include "common/intern.h"
#include "db/query/view.h"
#include "db/store/database.h"

extern const struct view_type top_down_view, hot_path_view, bottom_up_view, flat_view,
    functions_view, loops_view, lines_view, modules_view, balance_view, butterfly_view,
    threads_view, tracks_view, clusters_view, tables_view, table_view, flame_view, timeline_view,
    source_view, assembly_view;

enum { FLAT_FUNCTION_DEPTH = 3 }; /* below a module and a file */

/* One of the contexts whose costs a row has. */
struct part {
    uint32_t context;
    bool is_outermost;
    struct part *next;
};

/* What tells a row from its siblings. */
struct row_key {
    uint32_t kind, scope, call_file, call_line, subject;
};

struct row *row_create(struct view *view, struct row *parent, const struct row_key *key);

/* Finds or creates rows by parent and key. Start zeroed. */
struct row_finder {
    struct key_table keys;
    struct row **rows;
    size_t capacity;
};

struct row *row_find(struct row_finder *finder, struct view *view, struct row *parent,
                     const struct row_key *key);
void row_finder_free(struct row_finder *finder);
/* A frame's row, with or without its call site: an inline row unless some instance is real. */
struct row *row_find_call(struct row_finder *finder, struct view *view, struct row *parent,
                          const struct context *frame);
struct row *row_find_function(struct row_finder *finder, struct view *view, struct row *parent,
                              const struct context *frame);

/*
 * Adds a context's costs. Give a row its contexts in pre-order: one inside another then adds only
 * its exclusive cost, which makes recursion count once.
 */
void row_add(struct view *view, struct row *row, uint32_t context);

/* Only notes that the row has cost from there. */
void row_add_part(struct view *view, struct row *row, uint32_t context, bool is_outermost);
void rows_sort(struct view *view, struct row **rows, size_t count);
/* A row of a table, whose `detail` is its cells, all empty. */
struct row *table_add(struct view *view);
/* Likewise, with a subject; returns its cells. */
struct cell *table_add_about(struct view *view, size_t subject);
/* Sets the view's heading. */
void view_head(struct view *view, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A copy that lasts as long as the view. */
const char *view_keep(struct view *view, const char *text);

/* view_hot_child among the children created so far. */
struct row *row_hottest_child(const struct view *view, const struct row *row);

void view_add_column(struct view *view, const char *name, const char *suffix);
struct cell amount_cell(const struct view *view, uint32_t metric, uint64_t amount);
/* Of an amount that need not be whole. */
struct cell mean_cell(const struct view *view, uint32_t metric, double amount);
struct cell member_cell(struct view *view, uint32_t member);

static inline struct cell text_cell(const char *text)
{
    return (struct cell){ .type = *text ? CELL_TEXT : CELL_EMPTY, .text = text };
}

static inline struct cell number_cell(uint64_t number)
{
    return (struct cell){ .type = CELL_NUMBER, .number = number };
}

static inline struct cell index_cell(uint64_t number_plus_one)
{
    return number_plus_one ? number_cell(number_plus_one - 1) : (struct cell){ .type = CELL_EMPTY };
}

static inline struct cell line_cell(uint32_t line)
{
    return line ? number_cell(line) : (struct cell){ .type = CELL_EMPTY };
}

static inline struct cell bytes_cell(uint64_t bytes)
{
    return (struct cell){ .type = CELL_AMOUNT, .number = bytes, .unit = "B" };
}

static inline struct cell bandwidth_cell(uint64_t bytes, uint64_t time)
{
    return (struct cell){ .type = bytes && time ? CELL_AMOUNT : CELL_EMPTY,
                          .number = time ? (uint64_t)((__uint128_t)bytes * 1000000000 / time) : 0,
                          .unit = "B/s" };
}

static inline struct cell share_cell(uint64_t part, uint64_t whole)
{
    return (struct cell){ .type = whole ? CELL_SHARE : CELL_EMPTY,
                          .real = whole ? (double)part / (double)whole : 0 };
}

static inline struct cell time_cell(uint64_t time)
{
    return (struct cell){ .type = CELL_AMOUNT, .number = time, .unit = "s", .decimals = 9 };
}

/* The columns that say which thread a row is about. */
enum { THREAD_COLUMNS = 4 };
enum { CLUSTER_MEMBERS = 2 }; /* the column */
void thread_add_columns(struct view *view);
struct cell thread_cell(struct view *view, uint32_t thread, size_t column);
/* For a table whose rows have threads for their subjects. */
void thread_find_subject(struct view *view, const struct row *row, struct subject *subject);
/* Appends the name of a frame, a loop or a line. */
void code_name(struct database *db, uint32_t kind, const struct scope *scope, struct buffer *out);
void code_add_columns(struct view *view);
struct cell code_cell(struct view *view, const struct row *row, size_t column);

#endif
