/*
 * A view is a lazy tree, or a table, of rows with typed cells. The viewer draws these rows and
 * `db report` prints them, so the two cannot disagree. Rows live as long as their view.
 */
#ifndef DB_QUERY_VIEW_H
#define DB_QUERY_VIEW_H

#include "common/arena.h"
#include "common/buffer.h"
#include "db/query/profile.h"
#include "db/query/ratios.h"

struct view;

struct row {
    struct row *parent;
    uint32_t depth; /* the root's is 0 */
    uint32_t kind;
    bool has_children; /* false is certain; true may turn out wrong when they are loaded */
    bool is_open;      /* for whoever shows the view */
    uint64_t *values;  /* at value_index */

    /* The rest is private to db/query. */
    uint32_t scope, call_file, call_line;
    uint32_t subject;     /* a context, a thread or a file, as the view has it */
    uint32_t covered_end; /* contexts before this are already in the inclusive values */
    uint32_t serial;      /* in order of creation */
    uint32_t sorted_for;  /* the view's sort generation; 0 until the children are loaded */
    uint32_t child_count;
    struct row **children;
    struct row *next_sibling, *newest_child; /* until `children` is made */
    void *detail;
};

enum cost { INCLUSIVE, EXCLUSIVE };

static inline size_t value_index(uint32_t metric, enum cost cost)
{
    return 2 * (size_t)metric + cost;
}

struct cell {
    enum { CELL_EMPTY, CELL_TEXT, CELL_NUMBER, CELL_AMOUNT, CELL_REAL } type;
    const char *text; /* valid until the view's next cell or label */
    uint64_t number;
    const char *unit; /* of an amount, which is `number` / 10^decimals */
    unsigned decimals;
    double real;
};

enum view_shape {
    SHAPE_TREE,  /* of code, the root included */
    SHAPE_LIST,  /* of code: the root's children */
    SHAPE_TABLE, /* of anything else: the root's children, in their own order */
};

/* To add a view, write one of these and list it in view.c. */
struct view_type {
    const char *name, *summary;
    enum view_shape shape;
    enum cost first_sort;
    bool shows_callers;
    /* From this depth on, only a row's inclusive cost tells how much lies below it. 0: never. */
    uint32_t inclusive_from_depth;
    /* Creates the rows below `row` with row_create. Called once for a row. */
    void (*load)(struct view *view, struct row *row);
    /* For a table. Views of code all have the same columns. */
    void (*add_columns)(struct view *view);
    struct cell (*cell)(struct view *view, const struct row *row, size_t column);
};

struct view {
    const struct view_type *type;
    struct profile *profile;
    struct row *root;
    const char **columns;
    size_t column_count;
    struct ratio ratios[MAX_RATIOS]; /* those that the metrics allow, in a view of code */
    size_t ratio_count;
    struct sort {
        uint32_t metric;
        enum cost cost;
        bool ascending;
    } sort; /* change it with view_sort */

    /* Private to db/query. */
    struct database *db;
    size_t metric_count, column_capacity;
    uint32_t row_count, sort_generation;
    struct arena arena;
    struct buffer text;
};

extern const struct view_type *const view_types[];
extern const size_t view_type_count;
/* NULL if there is none of that name. */
const struct view_type *view_type_named(const char *name);

struct view *view_create(const struct view_type *type, struct profile *profile);
void view_destroy(struct view *view);
void view_sort(struct view *view, struct sort sort);

/* Those with any cost, in the order of the sort. */
struct row *const *view_children(struct view *view, struct row *row, size_t *count);
/* The row's cost in the sorted metric, as far as it tells whether to look below the row. */
uint64_t view_weight(const struct view *view, const struct row *row);
/* The next row on the hot path: the costliest child, if it has half of the row's cost. */
struct row *view_hot_child(struct view *view, struct row *row);

/* In top-down, the row of the main threads if others have their own; or else the root. */
struct row *view_main_row(struct view *view);

/* Visits the rows below and including `top` in pre-order, without recursion. */
struct walk {
    struct view *view;
    struct row **pending;
    size_t count, capacity;
};

struct walk walk_start(struct view *view, struct row *top);
/* NULL at the end. */
struct row *walk_next(struct walk *walk);
/* Makes the walk visit the children of the row that it just gave. */
void walk_descend(struct walk *walk, struct row *row);
void walk_end(struct walk *walk);

struct cell view_cell(struct view *view, const struct row *row, size_t column);

/* Empty where the denominator is zero. */
struct cell view_ratio(const struct view *view, const struct row *row, size_t ratio,
                       enum cost cost);

/* A row of code in words. Unknown parts are "" and 0; `name` is valid as a cell's text is. */
struct label {
    const char *name, *file, *module, *call_file;
    uint32_t line, call_line;
    uint32_t file_number, call_file_number; /* for source_open */
};

struct label view_label(struct view *view, const struct row *row);
const char *kind_name(uint32_t kind);

#endif
