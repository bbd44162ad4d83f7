#include "db/query/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "common/intern.h"
#include "common/memory.h"
#include "db/query/stretches.h"
#include "db/store/database.h"

enum { FAINT_RATIO = 10, DOMINANT_PERCENT = 85 };

struct timeline {
    struct profile *profile;
    struct database *db;
    uint32_t context_count;
    struct lanes lanes;

    /* By context: its innermost frame, how many frames it has, and its frame at `shown_depth`. */
    uint32_t *frames, *frame_counts, *shown;
    uint32_t shown_depth, deepest;
};

/* Time by key. */
struct tally {
    struct key_table keys;
    uint64_t *times;
    size_t capacity;
};

static void tally_add(struct tally *tally, uint32_t group, uint32_t item, uint64_t time)
{
    tally->keys.key_size = 2 * sizeof(uint32_t);
    const uint32_t number = key_table_add(&tally->keys, (uint32_t[]){ group, item });
    tally->times = memory_grow(tally->times, &tally->capacity, number + 1, sizeof time);
    tally->times[number] += time;
}

static const uint32_t *tally_key(const struct tally *tally, uint32_t number)
{
    return (const uint32_t *)tally->keys.keys + 2 * (size_t)number;
}

/* The item with the most time, or 0. */
static uint32_t tally_largest(const struct tally *tally, uint64_t *time)
{
    uint32_t item = 0;
    *time = 0;
    for (uint32_t i = 0; tally->times && i < tally->keys.count; i++) {
        if (tally->times[i] > *time) {
            *time = tally->times[i];
            item = tally_key(tally, i)[1];
        }
    }
    return item;
}

static void tally_free(struct tally *tally)
{
    key_table_free(&tally->keys);
    free(tally->times);
}

struct timeline *timeline_create(struct profile *profile, bool all_threads)
{
    const uint32_t count = (uint32_t)profile_overview(profile)->contexts;
    struct timeline *timeline = memory_new(1, sizeof *timeline);
    *timeline = (struct timeline){ .profile = profile,
                                   .db = profile_database(profile),
                                   .context_count = count,
                                   .frames = memory_new(count, sizeof(uint32_t)),
                                   .frame_counts = memory_new(count, sizeof(uint32_t)),
                                   .shown = memory_new(count, sizeof(uint32_t)),
                                   .shown_depth = UINT32_MAX };
    for (uint32_t at = 1; at < count; at++) {
        const struct context context = database_context(timeline->db, at);
        const bool is_frame = kind_is_frame(context.kind);
        timeline->frames[at] = is_frame ? at : timeline->frames[context.parent];
        timeline->frame_counts[at] = timeline->frame_counts[context.parent] + is_frame;
        if (timeline->frame_counts[at] > timeline->deepest + 1)
            timeline->deepest++;
    }
    lanes_choose(&timeline->lanes, profile, all_threads);
    return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
    if (!timeline)
        return;
    lanes_free(&timeline->lanes);
    free(timeline->frames);
    free(timeline->frame_counts);
    free(timeline->shown);
    free(timeline);
}

const struct lanes *timeline_lanes(const struct timeline *timeline)
{
    return &timeline->lanes;
}

uint32_t timeline_deepest(const struct timeline *timeline)
{
    return timeline->deepest;
}

const char *timeline_function_name(struct timeline *timeline, uint32_t function)
{
    if (function == TIMELINE_IDLE)
        return "not running";
    return database_string(timeline->db, database_scope(timeline->db, function).name);
}

/* Makes `shown` hold each context's function at `depth`. */
static void show_depth(struct timeline *timeline, uint32_t depth)
{
    for (uint32_t at = 1; depth != timeline->shown_depth && at < timeline->context_count; at++) {
        const struct context context = database_context(timeline->db, at);
        const bool counts = timeline->frames[at] == at && timeline->frame_counts[at] <= depth + 1;
        timeline->shown[at] = counts ? context.scope : timeline->shown[context.parent];
    }
    timeline->shown_depth = depth;
}

/* The costliest frame that `caller` calls, and the cost of all its calls to that function. */
static uint32_t hottest_callee(struct timeline *timeline, uint32_t caller, uint64_t *cost)
{
    struct tally functions = { 0 };
    uint32_t hottest = 0;
    uint64_t most = 0;
    const uint32_t end = database_context_end(timeline->db, caller);
    for (uint32_t at = caller + 1; at < end;) {
        if (timeline->frames[at] != at) {
            at++;
            continue;
        }
        const uint64_t inclusive = profile_inclusive(timeline->profile, 0, at);
        tally_add(&functions, 0, database_context(timeline->db, at).scope, inclusive);
        if (inclusive > most) {
            most = inclusive;
            hottest = at;
        }
        at = database_context_end(timeline->db, at);
    }
    tally_largest(&functions, cost);
    tally_free(&functions);
    return hottest;
}

uint32_t timeline_telling_depth(struct timeline *timeline)
{
    const uint32_t top = profile_main_context(timeline->profile);
    uint32_t depth = UINT32_MAX, frame = top;
    uint64_t cost;
    for (uint32_t callee; (callee = hottest_callee(timeline, frame, &cost)); frame = callee) {
        const double share = (double)cost / (double)profile_inclusive(timeline->profile, 0, frame);
        const uint32_t function = database_context(timeline->db, callee).scope;
        /* Threads differ in their first frames, and processes before main, without any phases. */
        if (strcmp(timeline_function_name(timeline, function), "main") == 0)
            depth = UINT32_MAX;
        else if (depth == UINT32_MAX && frame != top && share * 100 < DOMINANT_PERCENT)
            depth = timeline->frame_counts[callee] - 1;
    }
    return depth != UINT32_MAX ? depth : frame ? timeline->frame_counts[frame] - 1 : 0;
}

static uint64_t boundary(const struct window *window, size_t column, size_t columns)
{
    return window->from + (uint64_t)((__uint128_t)(window->to - window->from) * column / columns);
}

struct window window_cell(const struct window *window, size_t row, size_t rows, size_t column,
                          size_t columns)
{
    const size_t first = window->lane_count * row / rows;
    return (struct window){ .from = boundary(window, column, columns),
                            .to = boundary(window, column + 1, columns),
                            .first_lane = window->first_lane + first,
                            .lane_count = window->lane_count * (row + 1) / rows - first,
                            .depth = window->depth };
}

static struct stretches lane_stretches(struct timeline *timeline, size_t lane,
                                       const struct window *window)
{
    return stretches_of(timeline->profile, timeline->lanes.threads[lane], window->from, window->to);
}

/* Adds a lane's time to `cells`, by column and function. */
static void tally_lane(struct timeline *timeline, size_t lane, const struct window *window,
                       size_t columns, struct tally *cells)
{
    uint32_t column = 0;
    uint64_t column_end = boundary(window, 1, columns);
    for (struct stretches s = lane_stretches(timeline, lane, window); stretches_next(&s);) {
        const uint32_t function =
            s.context == TRACE_IDLE ? TIMELINE_IDLE : timeline->shown[s.context];
        for (uint64_t from = s.from, to; from < s.to; from = to) {
            while (column_end <= from)
                column_end = boundary(window, ++column + 1, columns);
            to = s.to < column_end ? s.to : column_end;
            tally_add(cells, column, function, to - from);
        }
    }
}

static int largest_share_first(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->function, b->function);
}

static void paint_row(struct timeline *timeline, const struct window *lanes, size_t columns,
                      struct picture_cell *cells, struct tally *totals)
{
    struct tally tally = { 0 };
    for (size_t lane = 0; lane < lanes->lane_count; lane++)
        tally_lane(timeline, lanes->first_lane + lane, lanes, columns, &tally);
    struct {
        uint64_t most, idle, all;
    } *times = memory_new(columns, sizeof *times);
    for (uint32_t i = 0; tally.times && i < tally.keys.count; i++) {
        const uint32_t column = tally_key(&tally, i)[0], function = tally_key(&tally, i)[1];
        tally_add(totals, 0, function, tally.times[i]);
        times[column].all += tally.times[i];
        if (function == TIMELINE_IDLE) {
            times[column].idle = tally.times[i];
        } else if (tally.times[i] > times[column].most) {
            times[column].most = tally.times[i];
            cells[column].function = function;
        }
    }
    for (size_t column = 0; column < columns; column++) {
        cells[column].mostly_idle = times[column].idle > times[column].most;
        if (cells[column].mostly_idle && times[column].most * FAINT_RATIO < times[column].all)
            cells[column].function = TIMELINE_IDLE;
    }
    free(times);
    tally_free(&tally);
}

void timeline_paint(struct timeline *timeline, const struct window *window, size_t rows,
                    size_t columns, struct picture *picture)
{
    picture_free(picture);
    picture->rows = rows;
    picture->columns = columns;
    picture->cells = memory_new(rows * columns, sizeof *picture->cells);
    show_depth(timeline, window->depth);
    struct tally totals = { 0 };
    for (size_t row = 0; columns && row < rows; row++) {
        const struct window lanes = window_cell(window, row, rows, 0, 1);
        paint_row(timeline, &lanes, columns, picture->cells + row * columns, &totals);
    }
    picture->shares = memory_new(totals.keys.count, sizeof *picture->shares);
    for (uint32_t i = 0; totals.times && i < totals.keys.count; i++) {
        picture->shares[picture->share_count++] =
            (struct share){ tally_key(&totals, i)[1], totals.times[i] };
        picture->total += totals.times[i];
    }
    memory_sort(picture->shares, picture->share_count, sizeof(struct share), largest_share_first);
    tally_free(&totals);
}

void picture_free(struct picture *picture)
{
    free(picture->cells);
    free(picture->shares);
    *picture = (struct picture){ 0 };
}

struct stack_frame *timeline_stack(struct timeline *timeline, const struct window *cell,
                                   uint32_t function, size_t *depth)
{
    show_depth(timeline, cell->depth);
    struct tally stacks = { 0 };
    for (size_t lane = cell->first_lane; lane < cell->first_lane + cell->lane_count; lane++)
        for (struct stretches s = lane_stretches(timeline, lane, cell); stretches_next(&s);)
            if (s.context != TRACE_IDLE && timeline->shown[s.context] == function)
                tally_add(&stacks, 0, timeline->frames[s.context], s.to - s.from);
    uint64_t time;
    uint32_t frame = tally_largest(&stacks, &time);
    tally_free(&stacks);
    *depth = timeline->frame_counts[frame];
    struct stack_frame *stack = memory_new(*depth, sizeof *stack);
    for (size_t i = *depth; i-- > 0;) {
        const struct context context = database_context(timeline->db, frame);
        stack[i] = (struct stack_frame){ context.scope, context.kind == KIND_INLINE };
        frame = timeline->frames[context.parent];
    }
    return stack;
}
