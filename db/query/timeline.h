/*
 * The trace as a picture: lanes of threads against time, each cell showing the function, at one
 * depth of the stack, that took the most time in it. Times are nanoseconds from the run's start.
 */
#ifndef DB_QUERY_TIMELINE_H
#define DB_QUERY_TIMELINE_H

#include "db/query/lanes.h"

/* Any other value in a cell is a function. */
#define TIMELINE_NOTHING 0 /* no thread of the row existed then */
#define TIMELINE_IDLE UINT32_MAX

struct timeline;

/* `all_threads` is for lanes_choose. */
struct timeline *timeline_create(struct profile *profile, bool all_threads);
void timeline_destroy(struct timeline *timeline);

const struct lanes *timeline_lanes(const struct timeline *timeline);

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
    bool mostly_idle;
};

struct picture {
    size_t rows, columns;
    struct picture_cell *cells;
    struct share *shares; /* of the whole window, from the records; largest first */
    size_t share_count;
    uint64_t total;
};

/* Replaces the picture's contents. `rows` is at most the window's lanes. */
void timeline_paint(struct timeline *timeline, const struct window *window, size_t rows,
                    size_t columns, struct picture *picture);
void picture_free(struct picture *picture);

struct stack_frame {
    uint32_t function;
    bool is_inlined;
};

/*
 * The stack that took the most time in `cell` among those that show `function` at its depth,
 * outermost frame first. The caller frees it.
 */
struct stack_frame *timeline_stack(struct timeline *timeline, const struct window *cell,
                                   uint32_t function, size_t *depth);
const char *timeline_function_name(struct timeline *timeline, uint32_t function);

#endif
