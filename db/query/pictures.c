/* The numbers behind the viewer's pictures and listings, as tables. */
#include <inttypes.h>

#include "common/file.h"
#include "db/query/assembly.h"
#include "db/query/call_tree.h"
#include "db/query/rows.h"
#include "db/query/source.h"
#include "db/query/timeline.h"

static void load_flame(struct view *view, struct row *root)
{
    (void)root;
    struct call_tree tree;
    call_tree_create(&tree, view->profile, view->sort.metric, true);
    for (const struct call_node *node = tree.nodes; node < tree.nodes + tree.count; node++) {
        if (!node->inclusive)
            continue;
        struct cell *cells = table_add(view)->detail;
        cells[0] = number_cell(node->depth);
        cells[1] = text_cell(view_keep(view, node->name));
        cells[2] = amount_cell(view, view->sort.metric, node->inclusive);
        cells[3] = amount_cell(view, view->sort.metric, node->own);
    }
    call_tree_free(&tree);
}

const struct view_type flame_view = {
    .name = "flame",
    .summary = "the flame graph's calls and loops, merged by name",
    .shape = SHAPE_TABLE,
    .columns = "depth name inclusive own",
    .load = load_flame,
};

static void add_shares(struct view *view, struct timeline *timeline, const struct window *window)
{
    struct picture picture = { 0 };
    timeline_paint(timeline, window, 1, 1, &picture);
    for (const struct share *share = picture.shares; share < picture.shares + picture.share_count;
         share++) {
        struct cell *cells = table_add(view)->detail;
        cells[0] = number_cell(window->depth);
        cells[1] = text_cell(timeline_function_name(timeline, share->function));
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

static void load_source(struct view *view, struct row *root)
{
    (void)root;
    const struct scope function = database_scope(view->db, view->options.function);
    const char *path = database_string(view->db, function.file);
    struct source_text *source =
        source_open(view->profile, function.file, view->sort.metric, view->options.lens);
    if (!source)
        error_format(&view->failure,
                     *path ? "%s: the database has no copy, and it is not here; try --remap OLD=NEW"
                           : "%sno source file is known for that function",
                     path);
    for (uint32_t i = 0; source && i < source->line_count; i++) {
        struct cell *cells = table_add(view)->detail;
        cells[0] = number_cell(i + 1);
        if (source->costs[i])
            cells[1] = amount_cell(view, view->sort.metric, source->costs[i]);
        view->text.size = 0;
        source_expand_tabs(&view->text, source->lines[i]);
        cells[2] = text_cell(view_keep(view, buffer_text(&view->text)));
    }
    view->warning = source ? source->warning : NULL;
    source_close(source);
}

const struct view_type source_view = {
    .name = "source",
    .summary = "a function's source file, with the cost of each line",
    .shape = SHAPE_TABLE,
    .needs_function = true,
    .columns = "line cost text",
    .load = load_source,
};

static void load_assembly(struct view *view, struct row *root)
{
    (void)root;
    struct assembly assembly = { 0 };
    if (!assembly_update(&assembly, view->profile, view->options.function, view->sort.metric,
                         view->options.lens))
        view->failure = assembly.failure;
    for (size_t i = 0; !*view->failure.text && i < assembly.listing.count; i++) {
        const struct listed_instruction *listed = &assembly.listing.instructions[i];
        struct cell *cells = table_add(view)->detail;
        view->text.size = 0;
        buffer_printf(&view->text, "0x%" PRIx64, listed->address);
        cells[0] = text_cell(view_keep(view, buffer_text(&view->text)));
        if (assembly.costs[i])
            cells[1] = amount_cell(view, view->sort.metric, assembly.costs[i]);
        cells[2] = text_cell(view_keep(view, path_base(listed->file)));
        if (listed->line)
            cells[3] = number_cell(listed->line);
        cells[4] = text_cell(view_keep(view, listed->text));
    }
    view->warning = assembly.warning;
    assembly_free(&assembly);
}

const struct view_type assembly_view = {
    .name = "assembly",
    .summary = "a function's machine code, with the cost of each instruction",
    .shape = SHAPE_TABLE,
    .needs_function = true,
    .columns = "address cost file line instruction",
    .load = load_assembly,
};
