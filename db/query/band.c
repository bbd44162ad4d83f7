#include "db/query/band.h"

#include "common/memory.h"

enum { BATCH = 256, DECODED_FOR_ONE_ADDED = 4, ESTIMATED_LANES = 16 };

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

/* Neighbours that show the same in one column are added as one. */
static void add_stretches(struct band *band, const struct stretch *stretches, size_t count)
{
    const struct window *window = &band->window;
    uint32_t items[BATCH], column = 0;
    uint64_t column_end = 0;
    for (size_t i = 0; i < count; i++)
        items[i] = band->items[stretches[i].symbol];
    for (size_t i = 0; i < count; i++) {
        uint64_t from = stretches[i].from;
        while (i + 1 < count && items[i + 1] == items[i])
            i++;
        for (uint64_t to; from < stretches[i].to; from = to) {
            if (from >= column_end) {
                column = (uint32_t)((((__uint128_t)(from - window->from) + 1) * band->columns - 1) /
                                    (window->to - window->from));
                column_end = boundary(window, column + 1, band->columns);
            }
            to = stretches[i].to < column_end ? stretches[i].to : column_end;
            tally_add(&band->tally, column, items[i], to - from);
        }
    }
}

static uint32_t thread_of(const struct timeline *timeline, const struct window *window, size_t lane)
{
    return timeline->lanes.threads[window->first_lane + lane];
}

/* The blocks of a thread that a window touches. They are `few` if no more than two. */
static struct range rows_near(struct database *db, uint32_t thread, const struct window *window,
                              bool *few)
{
    const struct range trace = database_trace(db, thread),
                       first = database_trace_near(db, trace, window->from),
                       last = database_trace_near(db, trace, window->to);
    *few = first.end >= last.start;
    return (struct range){ first.start, last.end > first.start ? last.end : first.start };
}

uint64_t band_estimate(struct timeline *timeline, const struct window *window)
{
    const size_t count =
        window->lane_count < ESTIMATED_LANES ? window->lane_count : ESTIMATED_LANES;
    uint64_t records = 0;
    for (size_t i = 0; i < count; i++) {
        const struct range rows =
            rows_near(timeline->db, thread_of(timeline, window, i * window->lane_count / count),
                      window, &(bool){ false });
        records += rows.end - rows.start;
    }
    return count ? records * window->lane_count / count : 0;
}

/* Returns the cost of finding its start. */
static uint64_t begin_lane(struct band *band)
{
    const uint32_t thread = thread_of(band->timeline, &band->window, band->lanes_begun++);
    const struct range block = database_trace_near(
        band->timeline->db, database_trace(band->timeline->db, thread), band->window.from);
    band->rest = stretches_of(band->timeline->profile, thread, band->window.from, band->window.to);
    return (block.end - block.start) / DECODED_FOR_ONE_ADDED + 1;
}

/* Returns how many records there were; 0 at the end of the lane. */
static size_t add_batch(struct band *band)
{
    struct stretch stretches[BATCH];
    const size_t count = stretches_take(&band->rest, stretches, BATCH);
    add_stretches(band, stretches, count);
    return count;
}

bool band_read(struct band *band, uint64_t most)
{
    for (uint64_t spent = 0; spent < most;) {
        const size_t count = add_batch(band);
        if (!count && band->lanes_begun == band->window.lane_count)
            return true;
        spent += count ? count : begin_lane(band);
    }
    return false;
}

/* Each of at most `most` coarse records stands for the time since the one before. */
static uint64_t add_coarse_lane(struct band *band, uint64_t most)
{
    struct database *db = band->timeline->db;
    const uint32_t thread = thread_of(band->timeline, &band->window, band->lanes_begun++);
    const struct range all = database_coarse_trace(db, thread),
                       times = database_trace_times(db, thread);
    const uint64_t first = database_coarse_search(db, all, band->window.from),
                   end = database_coarse_search(db, (struct range){ first, all.end },
                                                band->window.to);
    const uint64_t stride = (end - first) / most + 1,
                   limit = times.end < band->window.to ? times.end : band->window.to;
    uint64_t from = times.start > band->window.from ? times.start : band->window.from;
    for (uint64_t row = first; row < end; row += stride) {
        const uint64_t time = database_coarse_time(db, row),
                       to = row + stride >= end || time > limit ? limit : time;
        add_stretches(band, &(struct stretch){ from, to, database_coarse_symbol(db, row) }, 1);
        from = to > from ? to : from;
    }
    return (end - first) / stride + ESTIMATED_LANES;
}

void band_sample(struct band *band, uint64_t most)
{
    for (uint64_t spent = 0; spent < most && band->lanes_begun < band->window.lane_count;) {
        bool few;
        rows_near(band->timeline->db, thread_of(band->timeline, &band->window, band->lanes_begun),
                  &band->window, &few);
        spent += few ? begin_lane(band) : add_coarse_lane(band, most);
        for (size_t count; (count = add_batch(band));)
            spent += count;
    }
}
