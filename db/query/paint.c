/* The timeline's pictures, all from the records of the trace. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/stretches.h"
#include "db/query/timeline_private.h"

enum { FAINT_RATIO = 10 };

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

/* The time of the window's lanes, by column and by what `items` makes of each context. */
static struct tally tally_lanes(struct timeline *timeline, const struct window *window,
                                size_t columns, const uint32_t *items)
{
    struct tally cells = { 0 };
    const size_t end = window->first_lane + window->lane_count;
    for (size_t lane = window->first_lane;
         lane < end && progress_show("reading the trace", lane, timeline->lanes.count); lane++) {
        uint32_t column = 0;
        uint64_t column_end = boundary(window, 1, columns);
        for (struct stretches s = lane_stretches(timeline, lane, window); stretches_next(&s);) {
            const uint32_t item = s.context == TRACE_IDLE ? TIMELINE_IDLE : items[s.context];
            for (uint64_t from = s.from, to; from < s.to; from = to) {
                while (column_end <= from)
                    column_end = boundary(window, ++column + 1, columns);
                to = s.to < column_end ? s.to : column_end;
                tally_add(&cells, column, item, to - from);
            }
        }
    }
    return cells;
}

static int largest_share_first(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->function, b->function);
}

static void begin_picture(struct picture *picture, size_t rows, size_t columns)
{
    picture_free(picture);
    picture->rows = rows;
    picture->columns = columns;
    picture->cells = memory_new(rows * columns, sizeof *picture->cells);
}

static void add_totals(struct tally *totals, const struct tally *cells)
{
    for (uint32_t i = 0; i < cells->keys.count; i++)
        tally_add(totals, 0, tally_get(cells, i).item, tally_get(cells, i).time);
}

/* Uses up the totals. */
static void set_shares(struct picture *picture, struct tally *totals)
{
    picture->shares = memory_new(totals->keys.count, sizeof *picture->shares);
    for (uint32_t i = 0; i < totals->keys.count; i++) {
        const struct tally_entry entry = tally_get(totals, i);
        picture->shares[picture->share_count++] = (struct share){ entry.item, entry.time };
        picture->total += entry.time;
    }
    memory_sort(picture->shares, picture->share_count, sizeof(struct share), largest_share_first);
    tally_free(totals);
}

static void choose_cells(const struct tally *tally, uint32_t marked, size_t columns,
                         struct picture_cell *cells)
{
    struct {
        uint64_t most, idle, all, marked;
    } *times = memory_new(columns, sizeof *times);
    for (uint32_t i = 0; i < tally->keys.count; i++) {
        const struct tally_entry entry = tally_get(tally, i);
        times[entry.group].all += entry.time;
        times[entry.group].marked += marked && entry.item == marked ? entry.time : 0;
        if (entry.item == TIMELINE_IDLE) {
            times[entry.group].idle = entry.time;
        } else if (entry.time > times[entry.group].most) {
            times[entry.group].most = entry.time;
            cells[entry.group].function = entry.item;
        }
    }
    for (size_t column = 0; column < columns; column++) {
        cells[column].is_minor = times[column].idle > times[column].most;
        if (times[column].marked)
            cells[column] =
                (struct picture_cell){ marked, times[column].marked < times[column].all / 2 };
        else if (cells[column].is_minor && times[column].most * FAINT_RATIO < times[column].all)
            cells[column].function = TIMELINE_IDLE;
    }
    free(times);
}

void timeline_paint(struct timeline *timeline, const struct window *window, size_t rows,
                    size_t columns, struct picture *picture)
{
    begin_picture(picture, rows, columns);
    timeline_show_depth(timeline, window->depth);
    struct tally totals = { 0 };
    for (size_t row = 0; columns && row < rows; row++) {
        const struct window lanes = window_cell(window, row, rows, 0, 1);
        struct tally tally = tally_lanes(timeline, &lanes, columns, timeline->shown);
        choose_cells(&tally, timeline->marked.scope, columns, picture->cells + row * columns);
        add_totals(&totals, &tally);
        tally_free(&tally);
    }
    set_shares(picture, &totals);
}

void timeline_paint_depths(struct timeline *timeline, const struct window *window, size_t rows,
                           size_t columns, struct picture *picture)
{
    begin_picture(picture, rows, columns);
    struct tally stacks = tally_lanes(timeline, window, columns, timeline->frames);
    struct tally *depths = memory_new(rows, sizeof *depths);
    for (uint32_t i = 0; i < stacks.keys.count; i++) {
        const struct tally_entry entry = tally_get(&stacks, i);
        const size_t count = entry.item == TIMELINE_IDLE ? 0 : timeline->frame_counts[entry.item];
        for (size_t row = 0; row < rows; row++)
            if (window->depth + row >= count)
                tally_add(&depths[row], entry.group,
                          entry.item == TIMELINE_IDLE ? TIMELINE_IDLE : TIMELINE_NOTHING,
                          entry.time);
        for (uint32_t frame = count ? entry.item : 0;
             timeline->frame_counts[frame] > window->depth;) {
            const struct context context = database_context(timeline->db, frame);
            const size_t row = timeline->frame_counts[frame] - 1 - window->depth;
            if (row < rows)
                tally_add(&depths[row], entry.group, context.scope, entry.time);
            frame = timeline->frames[context.parent];
        }
    }
    for (size_t row = 0; row < rows; row++) {
        choose_cells(&depths[row], 0, columns, picture->cells + row * columns);
        tally_free(&depths[row]);
    }
    free(depths);
    tally_free(&stacks);
}

void timeline_paint_summary(struct timeline *timeline, const struct window *window, size_t rows,
                            size_t columns, struct picture *picture)
{
    begin_picture(picture, rows, columns);
    timeline_show_depth(timeline, window->depth);
    struct tally tally = tally_lanes(timeline, window, columns, timeline->shown), totals = { 0 };
    add_totals(&totals, &tally);
    set_shares(picture, &totals);
    for (uint32_t column = 0; column < columns; column++) {
        const __uint128_t whole =
            (__uint128_t)window->lane_count *
            (boundary(window, column + 1, columns) - boundary(window, column, columns));
        __uint128_t below = 0;
        for (size_t i = 0, filled = 0; i < picture->share_count && filled < rows; i++) {
            const uint32_t function = picture->shares[i].function;
            const uint32_t number = key_table_find(&tally.keys, (uint32_t[]){ column, function });
            below += number == INTERN_MISSING ? 0 : tally_get(&tally, number).time;
            for (; filled < rows && whole * (2 * filled + 1) < below * 2 * rows; filled++)
                picture->cells[(rows - 1 - filled) * columns + column].function = function;
        }
    }
    tally_free(&tally);
}

void picture_free(struct picture *picture)
{
    free(picture->cells);
    free(picture->shares);
    *picture = (struct picture){ 0 };
}

uint32_t timeline_context(struct timeline *timeline, const struct window *cell, uint32_t function)
{
    timeline_show_depth(timeline, cell->depth);
    struct tally stacks = { 0 };
    for (size_t lane = cell->first_lane; lane < cell->first_lane + cell->lane_count; lane++)
        for (struct stretches s = lane_stretches(timeline, lane, cell); stretches_next(&s);)
            if (s.context != TRACE_IDLE && timeline->shown[s.context] == function)
                tally_add(&stacks, 0, timeline->frames[s.context], s.to - s.from);
    const uint32_t frame = tally_largest(&stacks).item;
    tally_free(&stacks);
    return frame;
}
