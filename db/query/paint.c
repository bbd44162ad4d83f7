/*
 * The timeline's pictures. One is made of bands: a band for each row of lanes, or a single one.
 * Each band is first sampled, unless there is little to read, and later read in full.
 */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/band.h"

/* In records. For the depths, each costs a walk up its stack. */
enum {
    FAINT_RATIO = 10,
    AT_ONCE = 200000,
    PREVIEW = 40000,
    STEP = 40000,
    DEPTHS_COST = 24,
    STACK_LANES = 4
};

struct painting {
    enum picture_kind kind;
    struct window window;
    size_t band_count, bands_done;
    struct band band;
    struct tally totals;  /* of the bands that are done */
    struct tally *depths; /* by row */
};

static int largest_share_first(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->function, b->function);
}

static void add_totals(struct tally *totals, const struct tally *cells)
{
    for (uint32_t i = 0; i < cells->keys.count; i++)
        tally_add(totals, 0, tally_get(cells, i).item, tally_get(cells, i).time);
}

/* Uses up the totals. */
static void set_shares(struct picture *picture, struct tally *totals)
{
    free(picture->shares);
    picture->share_count = picture->total = 0;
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
    memset(cells, 0, columns * sizeof *cells);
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

/* Moves the band's stacks into the tallies of the depths. */
static void spread_over_depths(struct timeline *timeline, struct painting *painting, size_t rows)
{
    const uint32_t first = painting->window.depth;
    struct tally *stacks = &painting->band.tally;
    for (uint32_t i = 0; i < stacks->keys.count; i++) {
        const struct tally_entry entry = tally_get(stacks, i);
        const size_t count = entry.item == TIMELINE_IDLE ? 0 : timeline->frame_counts[entry.item];
        for (size_t row = count > first ? count - first : 0; row < rows; row++)
            tally_add(&painting->depths[row], entry.group,
                      entry.item == TIMELINE_IDLE ? TIMELINE_IDLE : TIMELINE_NOTHING, entry.time);
        for (uint32_t frame = count ? entry.item : 0; timeline->frame_counts[frame] > first;) {
            const struct context context = database_context(timeline->db, frame);
            const size_t row = timeline->frame_counts[frame] - 1 - first;
            if (row < rows)
                tally_add(&painting->depths[row], entry.group, context.scope, entry.time);
            frame = timeline->frames[context.parent];
        }
    }
    tally_free(stacks);
}

static void stack_up(const struct band *band, struct picture *picture)
{
    const size_t rows = picture->rows, columns = picture->columns;
    memset(picture->cells, 0, rows * columns * sizeof *picture->cells);
    for (uint32_t column = 0; column < columns; column++) {
        const struct window cell = window_cell(&band->window, 0, 1, column, columns);
        const __uint128_t whole = (__uint128_t)band->lanes_begun * (cell.to - cell.from);
        __uint128_t below = 0;
        for (size_t i = 0, filled = 0; i < picture->share_count && filled < rows; i++) {
            const uint32_t function = picture->shares[i].function;
            const uint32_t number =
                key_table_find(&band->tally.keys, (uint32_t[]){ column, function });
            below += number == INTERN_MISSING ? 0 : tally_get(&band->tally, number).time;
            for (; filled < rows && whole * (2 * filled + 1) < below * 2 * rows; filled++)
                picture->cells[(rows - 1 - filled) * columns + column].function = function;
        }
    }
}

static void begin_band(struct timeline *timeline, struct picture *picture)
{
    struct painting *painting = picture->unfinished;
    painting->band = (struct band){
        timeline, window_cell(&painting->window, painting->bands_done, painting->band_count, 0, 1),
        picture->columns,
        .items = painting->kind == PICTURE_DEPTHS ? timeline->symbol_frames : timeline->symbol_shown
    };
}

/* Puts the band into the picture, and begins the next one, or the first again. True after the last.
 */
static bool end_band(struct timeline *timeline, struct picture *picture)
{
    struct painting *painting = picture->unfinished;
    const size_t columns = picture->columns;
    if (painting->kind == PICTURE_DEPTHS) {
        spread_over_depths(timeline, painting, picture->rows);
        for (size_t row = 0; row < picture->rows; row++) {
            choose_cells(&painting->depths[row], 0, columns, picture->cells + row * columns);
            tally_free(&painting->depths[row]);
        }
    }
    if (painting->kind == PICTURE_LANES)
        choose_cells(&painting->band.tally, timeline->marked.scope, columns,
                     picture->cells + painting->bands_done * columns);
    add_totals(&painting->totals, &painting->band.tally);
    painting->bands_done = (painting->bands_done + 1) % painting->band_count;
    if (!painting->bands_done)
        set_shares(picture, &painting->totals);
    if (painting->kind == PICTURE_SUMMARY)
        stack_up(&painting->band, picture);
    tally_free(&painting->band.tally);
    begin_band(timeline, picture);
    return !painting->bands_done;
}

static void drop_painting(struct picture *picture)
{
    struct painting *painting = picture->unfinished;
    if (!painting)
        return;
    for (size_t row = 0; row < picture->rows; row++)
        tally_free(&painting->depths[row]);
    tally_free(&painting->band.tally);
    tally_free(&painting->totals);
    free(painting->depths);
    free(painting);
    picture->unfinished = NULL;
}

static uint64_t records_for(const struct painting *painting, uint64_t usual)
{
    return painting->kind == PICTURE_DEPTHS ? usual / DEPTHS_COST : usual;
}

bool timeline_refine(struct timeline *timeline, struct picture *picture, enum effort effort)
{
    enum { PARTS = 1000 };
    for (struct painting *painting; (painting = picture->unfinished) && effort != IF_QUICK;) {
        if (painting->kind != PICTURE_DEPTHS)
            timeline_show_depth(timeline, painting->window.depth);
        const bool is_read = band_read(&painting->band, records_for(painting, STEP));
        if (painting->kind == PICTURE_DEPTHS)
            spread_over_depths(timeline, painting, picture->rows);
        if (is_read && end_band(timeline, picture))
            drop_painting(picture);
        if (effort == ONE_STEP ||
            !progress_show("reading the trace", (uint64_t)(picture_progress(picture) * PARTS),
                           PARTS))
            break;
    }
    return !picture->unfinished;
}

double picture_progress(const struct picture *picture)
{
    const struct painting *painting = picture->unfinished;
    if (!painting)
        return 1;
    const struct band *band = &painting->band;
    return (double)(band->window.first_lane - painting->window.first_lane + band->lanes_begun -
                    (band->lanes_begun > 0)) /
           (double)painting->window.lane_count;
}

static void begin_picture(struct timeline *timeline, enum picture_kind kind,
                          const struct window *window, size_t rows, size_t columns,
                          struct picture *picture)
{
    picture_free(picture);
    picture->rows = rows;
    picture->columns = columns;
    picture->cells = memory_new(rows * columns, sizeof *picture->cells);
    if (!rows || !columns)
        return;
    picture->unfinished = memory_new(1, sizeof *picture->unfinished);
    *picture->unfinished = (struct painting){ kind, *window, kind == PICTURE_LANES ? rows : 1,
                                              .depths = memory_new(rows, sizeof(struct tally)) };
    if (kind != PICTURE_DEPTHS)
        timeline_show_depth(timeline, window->depth);
    begin_band(timeline, picture);
}

void timeline_sketch(struct timeline *timeline, enum picture_kind kind, const struct window *window,
                     size_t rows, size_t columns, struct picture *picture)
{
    begin_picture(timeline, kind, window, rows, columns, picture);
    struct painting *painting = picture->unfinished;
    if (!painting || band_estimate(timeline, window) <= records_for(painting, AT_ONCE)) {
        timeline_refine(timeline, picture, TO_THE_END);
        return;
    }
    do
        band_sample(&painting->band, records_for(painting, PREVIEW) / painting->band_count + 1);
    while (!end_band(timeline, picture));
}

void timeline_paint(struct timeline *timeline, const struct window *window, size_t rows,
                    size_t columns, struct picture *picture)
{
    begin_picture(timeline, PICTURE_LANES, window, rows, columns, picture);
    timeline_refine(timeline, picture, TO_THE_END);
}

void picture_free(struct picture *picture)
{
    drop_painting(picture);
    free(picture->cells);
    free(picture->shares);
    memset(picture, 0, sizeof *picture);
}

uint32_t timeline_context(struct timeline *timeline, const struct window *cell, uint32_t function)
{
    timeline_show_depth(timeline, cell->depth);
    struct tally stacks = { 0 };
    for (size_t lane = 0; function != TIMELINE_IDLE && function && lane < cell->lane_count &&
                          !(lane >= STACK_LANES && stacks.keys.count);
         lane++) {
        struct stretches rest =
            stretches_of(timeline->profile, timeline->lanes.threads[cell->first_lane + lane],
                         cell->from, cell->to);
        for (struct stretch s; stretches_take(&rest, &s, 1);)
            if (timeline->symbol_shown[s.symbol] == function && s.to > s.from)
                tally_add(&stacks, 0, timeline->symbol_frames[s.symbol], s.to - s.from);
    }
    const uint32_t frame = tally_largest(&stacks).item;
    tally_free(&stacks);
    return frame;
}
