/*
 * The trace as a picture: lanes of threads against time, each cell showing the function, at one
 * depth of the stack, that took the most time in it. Times are nanoseconds from the run's start.
 */
#ifndef DB_QUERY_TIMELINE_H
#define DB_QUERY_TIMELINE_H

#include "db/query/view.h"

/* Any other value in a cell is a function. */
#define TIMELINE_NOTHING 0 /* no thread of the row existed then */
#define TIMELINE_IDLE UINT32_MAX
#define TIMELINE_OTHER (UINT32_MAX - 1) /* code that is not marked, or is filtered out */

struct timeline;

struct timeline *timeline_create(struct profile *profile, struct lane_choice choice);
void timeline_destroy(struct timeline *timeline);

const struct lanes *timeline_lanes(const struct timeline *timeline);

/*
 * From now on pictures show only where that code runs, at any depth: its scope is in every cell in
 * which it has any time. A zeroed subject ends that.
 */
void timeline_mark(struct timeline *timeline, const struct subject *subject);
uint32_t timeline_marked(const struct timeline *timeline);

/* Depth counts real and inlined frames from 0. A shorter stack shows its innermost frame. */
uint32_t timeline_deepest(const struct timeline *timeline);
/* The first depth below main at which no one function has nearly all of its caller's cost. */
uint32_t timeline_telling_depth(struct timeline *timeline);

struct window {
    uint64_t from, to;
    size_t first_lane, lane_count;
    uint32_t depth;
};

/* The part of `window` that one cell of a picture covers. Rows that share lanes merge them. */
struct window window_cell(const struct window *window, size_t row, size_t rows, size_t column,
                          size_t columns);

struct share {
    uint32_t function; /* or TIMELINE_IDLE */
    uint64_t time;
};

/*
 * Where idleness took the most time, a cell still names the function that came next if that had a
 * tenth of the cell. Otherwise threads that share a core would show nothing at all.
 */
struct picture_cell {
    uint32_t function;
    bool is_minor; /* idleness, or for marked code all else, took more time */
};

struct picture {
    size_t rows, columns;
    struct picture_cell *cells;
    struct share *shares; /* of the whole window, from the records; largest first */
    size_t share_count;
    uint64_t total;
    /* While there is one, some rows and all shares are only estimates. */
    struct painting *unfinished;
};

enum picture_kind {
    PICTURE_LANES,   /* `rows` is at most the window's lanes */
    PICTURE_DEPTHS,  /* a row for each depth from the window's on, of its lanes together; no shares
                      */
    PICTURE_SUMMARY, /* each column has the functions in proportion, the overall largest lowest */
};

/* Replaces the picture's contents at once: by a preview, if there are many records to read. */
void timeline_sketch(struct timeline *timeline, enum picture_kind kind, const struct window *window,
                     size_t rows, size_t columns, struct picture *picture);
/* Replaces the preview, row by row, from all records. True once none of it is left. */
bool timeline_refine(struct timeline *timeline, struct picture *picture, enum effort effort);
/* Of the refining, from 0 to 1. */
double picture_progress(const struct picture *picture);
/* The lanes, from all records. */
void timeline_paint(struct timeline *timeline, const struct window *window, size_t rows,
                    size_t columns, struct picture *picture);
void picture_free(struct picture *picture);

struct stack_frame {
    uint32_t function, context;
    bool is_inlined;
};

/*
 * The stack that took the most time in `cell` among those that show `function` at its depth,
 * in the first few lanes that have any; outermost frame first. The caller frees it.
 */
struct stack_frame *timeline_stack(struct timeline *timeline, const struct window *cell,
                                   uint32_t function, size_t *depth);
/* The innermost frame of that stack. */
uint32_t timeline_context(struct timeline *timeline, const struct window *cell, uint32_t function);
const char *timeline_function_name(struct timeline *timeline, uint32_t function);

#endif
