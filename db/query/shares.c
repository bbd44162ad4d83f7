/* The timeline as a table: each function's share of a part of it. */
#include "db/query/rows.h"
#include "db/query/timeline.h"

static void add_shares(struct view *view, struct timeline *timeline, const struct window *window)
{
    struct picture picture = { 0 };
    timeline_paint(timeline, window, 1, 1, &picture);
    for (const struct share *share = picture.shares;
         share && share < picture.shares + picture.share_count; share++) {
        struct cell *cells = table_add(view)->detail;
        cells[0] = number_cell(window->depth);
        cells[1] = text_cell(view_keep(view, timeline_function_name(timeline, share->function)));
        cells[2] = time_cell(share->time);
        cells[3] = (struct cell){ .type = CELL_SHARE,
                                  .real = (double)share->time / (double)picture.total };
    }
    picture_free(&picture);
}

static void load_timeline(struct view *view, struct row *root)
{
    (void)root;
    const struct view_options *options = &view->options;
    struct timeline *timeline = timeline_create(view->profile, options->lanes);
    struct window window = { .lane_count = timeline_lanes(timeline)->count,
                             .depth = options->depth_plus_one ? options->depth_plus_one - 1
                                                              : timeline_telling_depth(timeline) };
    timeline_mark(timeline, &options->mark);
    profile_time_range(view->profile, &window.from, &window.to);
    if (options->lane_numbers.count) {
        const struct number_range wanted = *options->lane_numbers.ranges;
        const size_t end = wanted.last < window.lane_count ? wanted.last + 1 : window.lane_count;
        window.first_lane = wanted.first;
        window.lane_count = wanted.first < end ? end - wanted.first : 0;
    }
    if (window.lane_count && window.from < window.to)
        add_shares(view, timeline, &window);
    else
        error_format(&view->failure, "%s",
                     profile_overview(view->profile)->trace_records
                         ? "no traced thread is among those chosen"
                         : "the run has no trace; measure with -t");
    timeline_destroy(timeline);
}

const struct view_type timeline_view = {
    .name = "timeline",
    .summary = "each function's share of the trace, at one depth",
    .shape = SHAPE_TABLE,
    .columns = "depth name time_s share",
    .load = load_timeline,
};
