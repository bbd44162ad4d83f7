/*
 * A view is a lazy tree, or a table, of rows with typed cells. The viewer draws these rows and
 * `db report` prints them, so the two cannot disagree. Rows live as long as their view.
 */
#ifndef DB_QUERY_VIEW_H
#define DB_QUERY_VIEW_H

#include "common/arena.h"
#include "common/buffer.h"
#include "db/query/lanes.h"
#include "db/query/lens.h"

struct view;

struct row {
    struct row *parent;
    uint32_t depth; /* the root's is 0 */
    uint32_t level; /* below the view's top, as of the latest walk that reached it */
    uint32_t kind;
    uint32_t group;    /* a lower one always comes first; the view's type names them */
    bool has_children; /* false is certain; true may turn out wrong when they are loaded */
    bool is_open;      /* for whoever shows the view */
    bool is_waiting;   /* a call that waits, whose exclusive cost has that of its callees */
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
    struct part *parts;                      /* the contexts whose costs it has */
    struct spread *spread;
    void *detail;
};

struct cell {
    enum { CELL_EMPTY, CELL_TEXT, CELL_NUMBER, CELL_AMOUNT, CELL_REAL, CELL_SHARE } type;
    unsigned decimals;
    const char *text; /* valid until the view's next cell or label */
    uint64_t number;
    const char *unit; /* of an amount, which is `number` / 10^decimals, or of a real */
    double real;      /* a share is one, from 0 to 1 */
};

/* A column to sort by. The metric also decides the hot path, and the statistics are of that cost.
 */
struct sort {
    uint32_t metric;
    enum cost cost;
    bool ascending;
    enum sort_key {
        SORT_COST, /* in a table, its own order */
        SORT_DERIVED,
        SORT_MIN,
        SORT_MEAN,
        SORT_MAX,
        SORT_IMBALANCE,
        SORT_LOST,
        SORT_NAME,
        SORT_BODY, /* of the list of loops: their own lines and those of what is inlined there */
        /* Of a comparison: from the first run to the metric's. The first goes by its size. */
        SORT_CHANGE,
        SORT_RATIO,
        SORT_STRONG,
        SORT_WEAK,
        SORT_COLUMN, /* of a table */
    } key;
    uint32_t index; /* of the derived metric or the column; or OF_BODY, in a comparison */
};

/* The word for each key that has one, as in `--sort`; NULL for the others. */
const char *sort_key_name(enum sort_key key);

static inline bool sort_key_compares(enum sort_key key)
{
    return key >= SORT_CHANGE && key <= SORT_WEAK;
}

/* What a row is about, in terms that all views of one profile share. 0 is unknown. */
struct subject {
    uint32_t function, scope; /* the scope is the function itself, or a loop or a line in it */
    uint32_t context;
    bool is_only_there; /* and not wherever else the scope occurs */
    bool has_time;
    uint32_t thread_plus_one;
    uint64_t from, to;
};

enum view_shape {
    SHAPE_TREE,  /* of code, the root included */
    SHAPE_LIST,  /* of code: the root's children */
    SHAPE_TABLE, /* of anything else: the root's children */
};

/* The groups of the butterfly view. */
enum { BUTTERFLY_CALLER, BUTTERFLY_FUNCTION, BUTTERFLY_CALLEE };

/* To add a view, write one of these and list it in view.c. */
struct view_type {
    const char *name, *summary;
    enum view_shape shape;
    enum cost first_sort;
    enum sort_key first_key;
    bool shows_callers, needs_function, has_stats;
    bool is_bulk;        /* loading its root's children passes over all contexts; see bulk.h */
    bool needs_own_cost; /* a row without any exclusive cost is left out */
    const char *groups[3];
    /* From this depth on, only a row's inclusive cost tells how much lies below it. 0: never. */
    uint32_t inclusive_from_depth;
    /* Creates the rows below `row` with row_create. Called once for a row. */
    void (*load)(struct view *view, struct row *row);

    /* For a table: the names of its columns, between spaces, or else a function that adds them. */
    const char *columns;
    void (*add_columns)(struct view *view);
    /* Optional, if `load` made its rows with table_add. */
    struct cell (*cell)(struct view *view, const struct row *row, size_t column);
    void (*find_subject)(struct view *view, const struct row *row, struct subject *subject);
};

/* Ranks that send, and ranks that receive. */
struct pair_block {
    uint32_t first_source, last_source, first_destination, last_destination;
};

/* All optional. What they point to must outlast the view's loading. */
struct view_options {
    bool with_stats;
    const struct lens *lens;
    uint32_t function; /* a scope */
    uint32_t table;
    struct pair_block pairs;
    /* For the timeline. */
    struct lane_choice lanes;
    struct number_set lane_numbers;
    uint32_t depth_plus_one;
    struct subject mark; /* likewise, and the top of the flame graph */
};

struct view {
    const struct view_type *type;
    struct profile *profile; /* held */
    struct view_options options;
    struct row *root;
    struct row *top;  /* where walks start; change it with view_zoom */
    unsigned flatten; /* likewise: how many levels below the top are skipped */
    const char **columns;
    size_t column_count;
    const struct derived *derived;
    size_t derived_count;
    struct sort sort;     /* change it with view_sort */
    double hot_share;     /* of its parent, that a row on the hot path has */
    struct error failure; /* why it has no rows, once that is known; or "" */
    const char *warning;  /* likewise, why its rows may mislead; or NULL */
    const char *heading;  /* likewise, a line about all of them; or NULL */
    bool is_cut;          /* rows are left out, as the warning says */

    /* Private to db/query. */
    struct database *db;
    size_t metric_count, column_capacity;
    struct code_column *code_columns;
    uint32_t row_count, sort_generation;
    struct row lifted; /* has the top's children while it is flattened */
    struct note *bulk_notes;
    size_t bulk_count;
    uint64_t *by_thread;
    const struct row *by_thread_row;
    size_t by_thread_cost;
    size_t sorted_rows, rows_to_sort; /* while their keys are computed */
    uint64_t long_chain_cost;         /* see bottom_up.c */
    struct arena arena;
    struct buffer text;
};

extern const struct view_type *const view_types[];
extern const size_t view_type_count;
/* NULL if there is none of that name. */
const struct view_type *view_type_named(const char *name);
/* Whether it makes sense of a comparison. */
bool view_type_compares(const struct view_type *type);

struct view *view_create(const struct view_type *type, struct profile *profile);
struct view *view_create_with(const struct view_type *type, struct profile *profile,
                              const struct view_options *options);
void view_destroy(struct view *view);
/* A table is of the metric that is sorted by when its rows are first asked for. */
void view_sort(struct view *view, struct sort sort);
/* Only the flat view can be flattened. False if there is no such level; nothing has then changed.
 */
bool view_zoom(struct view *view, struct row *top, unsigned flatten);

/* Those with any cost, in the order of the sort. */
struct row *const *view_children(struct view *view, struct row *row, size_t *count);
/* The row's cost in the sorted metric, as far as it tells whether to look below the row. */
uint64_t view_weight(const struct view *view, const struct row *row);
/* The next row on the hot path: the costliest child, if it has enough of the row's cost. */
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
/* A row of code's value in a column that can be sorted by, other than its name. */
struct cell view_value(struct view *view, const struct row *row, struct sort column);

/* A row of code in words. Unknown parts are "" and 0; `name` is valid as a cell's text is. */
struct label {
    const char *name, *file, *module, *call_file;
    uint32_t line, call_line;
    uint32_t file_number, call_file_number; /* for source_open */
    uint32_t loop_depth;                    /* of a loop, in its function: 1 for an outermost one */
    uint32_t widths;                        /* of a loop, as in its scope */
};

struct label view_label(struct view *view, const struct row *row);
/* Of a table that a source declared; NULL beyond the last. */
const char *view_table_name(struct profile *profile, uint32_t table);
bool view_has_tracks(struct profile *profile);
const char *kind_name(uint32_t kind);
/* "scalar", "vector 256", or "scalar or vector 128/256" for copies that differ. */
void widths_name(uint32_t widths, struct buffer *out);

#endif
