/* The timeline pane: threads against time, above a legend and the call stack at the cursor. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "db/query/chart.h"
#include "db/query/format.h"
#include "viewer/pane.h"
#include "viewer/panes/legend.h"
#include "viewer/panes/viewport.h"

enum { WIDEST_LABEL = 18, TICK_SPACING = 11 };

struct timeline_pane {
    struct workspace *workspace;
    struct timeline *timeline;
    bool all_threads;
    int label_width;
    struct viewport port;
    struct window painted;
    struct picture picture;
    struct legend legend;
};

static int lane_label_width(struct timeline *timeline, size_t lane)
{
    struct buffer name = { 0 };
    lanes_name(timeline_lanes(timeline), lane, false, &name);
    const int width = (int)text_width(buffer_text(&name));
    buffer_free(&name);
    return width < WIDEST_LABEL ? width : WIDEST_LABEL;
}

static void load(struct timeline_pane *pane)
{
    struct profile *profile = pane->workspace->profile;
    timeline_destroy(pane->timeline);
    picture_free(&pane->picture);
    struct timeline *timeline = pane->timeline = timeline_create(profile, pane->all_threads);
    const size_t lanes = timeline_lanes(timeline)->count;
    const struct viewport old = pane->port;
    if (!lanes)
        return;
    viewport_init(&pane->port, profile_overview(profile)->duration, lanes,
                  timeline_deepest(timeline),
                  old.lane_count ? old.window.depth : timeline_telling_depth(timeline));
    if (old.lane_count) {
        pane->port.window.from = old.window.from;
        pane->port.window.to = old.window.to;
        pane->port.time = old.time;
    }
    pane->label_width = 0;
    for (size_t lane = 0; lane < lanes; lane++) {
        const int width = lane_label_width(timeline, lane);
        pane->label_width = width > pane->label_width ? width : pane->label_width;
    }
}

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    (void)type;
    struct timeline_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = workspace;
    load(pane);
    return pane;
}

static void destroy(void *opaque)
{
    struct timeline_pane *pane = opaque;
    picture_free(&pane->picture);
    timeline_destroy(pane->timeline);
    free(pane);
}

static void paint(struct timeline_pane *pane)
{
    const struct viewport *port = &pane->port;
    const struct window *old = &pane->painted, *new = &port->window;
    if (pane->picture.rows == port->rows && pane->picture.columns == port->columns &&
        old->from == new->from && old->to == new->to && old->depth == new->depth &&
        old->first_lane == new->first_lane && old->lane_count == new->lane_count)
        return;
    timeline_paint(pane->timeline, new, port->rows, port->columns, &pane->picture);
    legend_update(&pane->legend, pane->timeline, &pane->picture);
    pane->painted = *new;
}

/* Seconds, with as many decimals as it takes to tell times `step` apart. */
static const char *format_time(char text[FORMAT_SIZE], uint64_t time, uint64_t step)
{
    int decimals = 9;
    for (; decimals > 0 && step >= 10; step /= 10)
        decimals--;
    snprintf(text, FORMAT_SIZE, "%.*f", decimals, (double)time / 1e9);
    return text;
}

static void draw_heading(const struct timeline_pane *pane, struct area area)
{
    const struct viewport *port = &pane->port;
    const uint64_t step = (port->window.to - port->window.from) / port->columns;
    const size_t hidden = timeline_lanes(pane->timeline)->hidden_count;
    char from[FORMAT_SIZE], to[FORMAT_SIZE], whole[FORMAT_SIZE];
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    pen_printf(&pen, STYLE_STRONG, " depth %" PRIu32, port->window.depth);
    pen_printf(&pen, STYLE_DIM, " of %" PRIu32, port->deepest);
    pen_printf(&pen, STYLE_STRONG, "   %s to %s s", format_time(from, port->window.from, step),
               format_time(to, port->window.to, step));
    pen_printf(&pen, STYLE_DIM, " of %s", format_duration(whole, port->duration));
    if (port->rows < port->window.lane_count)
        pen_printf(&pen, STYLE_DIM, "   %zu threads in %zu rows (z)", port->window.lane_count,
                   port->rows);
    else if (port->window.lane_count < port->lane_count)
        pen_printf(&pen, STYLE_DIM, "   %zu of %zu threads (Z)", port->window.lane_count,
                   port->lane_count);
    if (hidden)
        pen_printf(&pen, STYLE_DIM, "   %zu quiet hidden (a)", hidden);
}

static void draw_lanes(struct timeline_pane *pane, struct area area, int spacing)
{
    const struct viewport *port = &pane->port;
    const size_t cursor_row = viewport_row(port), cursor_column = viewport_column(port);
    for (size_t row = 0; row < port->rows; row++) {
        const struct window lanes = viewport_cell(port, row, 0);
        struct buffer name = { 0 };
        lanes_name(timeline_lanes(pane->timeline), lanes.first_lane, false, &name);
        struct pen pen = pen_at(area, ((int)row + 1) * spacing - 1, STYLE_PLAIN);
        pen_write(&pen, STYLE_STRONG, row == cursor_row ? ">" : " ");
        pen_field(&pen, row == cursor_row ? STYLE_STRONG : STYLE_PLAIN, buffer_text(&name),
                  pane->label_width, CUT_MIDDLE);
        pen_write(&pen, STYLE_DIM, lanes.lane_count > 1 ? "+" : " ");
        buffer_free(&name);
        for (size_t column = 0; column < port->columns; column++)
            legend_draw_cell(&pane->legend, &pen, pane->picture.cells[row * port->columns + column],
                             row == cursor_row && column == cursor_column);
    }
}

/* The tracks of the cursor's thread, as far as they fit in `rows`. */
static void draw_tracks(struct timeline_pane *pane, struct area *area, int rows)
{
    const struct viewport *port = &pane->port;
    const uint32_t thread = timeline_lanes(pane->timeline)->threads[port->lane];
    struct chart chart;
    for (size_t i = 0;
         2 * (int)i + 2 <= rows && chart_create(&chart, pane->workspace->profile, thread, i,
                                                port->window.from, port->window.to, port->columns);
         i++) {
        struct area own = area_take_top(area, 2);
        area_take_left(&own, pane->label_width + 2);
        struct pen title = pen_at(own, 0, STYLE_PLAIN), bars = pen_at(own, 1, STYLE_PLAIN);
        pen_write(&title, STYLE_DIM, buffer_text(&chart.title));
        pen_write(&bars, STYLE_LOOP, buffer_text(&chart.bars));
        chart_free(&chart);
    }
}

/* 1, 2 or 5 times a power of ten, and at least `least`. */
static uint64_t round_step(uint64_t least)
{
    uint64_t power = 1;
    while (power * 5 < least)
        power *= 10;
    return power >= least ? power : power * 2 >= least ? power * 2 : power * 5;
}

static void draw_axis(const struct viewport *port, struct area area)
{
    const uint64_t from = port->window.from, size = port->window.to - from;
    const uint64_t step = round_step((size / port->columns + 1) * TICK_SPACING);
    struct pen marker = pen_at(area, 0, STYLE_PLAIN);
    pen_field(&marker, STYLE_STRONG, "^", -(int)viewport_column(port) - 1, CUT_END);
    struct pen pen = pen_at(area, 1, STYLE_PLAIN);
    for (uint64_t time = (from + step - 1) / step * step; time < port->window.to; time += step) {
        char text[FORMAT_SIZE];
        const int x = area.x + (int)((__uint128_t)(time - from) * port->columns / size);
        format_time(text, time, step);
        if (x < pen.x || x + (int)strlen(text) + 3 > pen.end)
            continue;
        pen.x = x;
        pen_printf(&pen, STYLE_DIM, "%s%s s", draw_glyph(GLYPH_TICK), text);
    }
}

static void draw_stack(struct timeline_pane *pane, struct area area, const struct window *cell,
                       uint32_t function)
{
    size_t depth;
    struct stack_frame *stack = timeline_stack(pane->timeline, cell, function, &depth);
    const size_t height = (size_t)area.height;
    const size_t marked = cell->depth < depth ? cell->depth : depth - 1;
    size_t first = depth > height ? depth - height : 0;
    if (first && first + height / 3 > marked)
        first = marked > height / 3 ? marked - height / 3 : 0;
    for (size_t y = 0; y < height; y++) {
        const size_t i = first + y;
        struct pen pen = pen_at(area, (int)y, STYLE_PLAIN);
        pen_write(&pen, STYLE_DIM, draw_glyph(GLYPH_EDGE));
        if (!depth && !y)
            pen_write(&pen, STYLE_DIM, function == TIMELINE_IDLE ? " not running" : " no samples");
        if (i >= depth)
            continue;
        const bool more = y + 1 == height && i + 1 < depth && i != marked;
        pen_printf(&pen, i == marked ? STYLE_TAB : STYLE_DIM, "%3zu%c", i, i == marked ? '>' : ' ');
        if (more) {
            pen_printf(&pen, STYLE_DIM, " and %zu deeper frames", depth - i);
            continue;
        }
        const char *remark = stack[i].is_inlined ? " (inlined)" : "";
        pen_write(&pen, STYLE_PLAIN, " ");
        pen_name(&pen,
                 i == marked ? STYLE_STRONG
                 : *remark   ? STYLE_INLINE
                             : STYLE_PLAIN,
                 timeline_function_name(pane->timeline, stack[i].function), (int)strlen(remark));
        pen_write(&pen, STYLE_DIM, remark);
    }
    free(stack);
}

static void draw_details(struct timeline_pane *pane, struct area area)
{
    const struct viewport *port = &pane->port;
    const size_t row = viewport_row(port), column = viewport_column(port);
    const struct window cell = viewport_cell(port, row, column);
    const uint32_t function = pane->picture.cells[row * port->columns + column].function;
    struct pen pen = pen_at(area_take_top(&area, 1), 0, STYLE_BAR);
    const struct area legend = area_take_left(&area, area.width / 2);
    char time[FORMAT_SIZE];
    struct buffer lane = { 0 };
    lanes_name(timeline_lanes(pane->timeline), cell.first_lane, area.width > 70, &lane);
    if (cell.lane_count > 1)
        buffer_printf(&lane, " and %zu more", cell.lane_count - 1);
    pen_field(&pen, STYLE_PLAIN, " share of the time shown", legend.width, CUT_END);
    pen_printf(&pen, STYLE_STRONG, " stack at %s s",
               format_time(time, port->time, cell.to - cell.from));
    pen_printf(&pen, STYLE_PLAIN, " in %s", buffer_text(&lane));
    buffer_free(&lane);
    legend_draw(&pane->legend, legend, pane->timeline, &pane->picture, function);
    draw_stack(pane, area, &cell, function);
}

static void draw(void *opaque, struct area area)
{
    struct timeline_pane *pane = opaque;
    struct viewport *port = &pane->port;
    if (!port->lane_count) {
        struct pen first = pen_at(area, 1, STYLE_PLAIN), second = pen_at(area, 2, STYLE_PLAIN);
        pen_write(&first, STYLE_STRONG, " This run has no trace.");
        pen_printf(&second, STYLE_PLAIN, " To see what ran when, record one: %s -t ./app",
                   cli_measure);
        return;
    }
    const int margin = pane->label_width + 2, below = area.height >= 12 ? area.height / 3 : 0;
    const int room = area.height - 3 - below;
    viewport_resize(port, room, area.width - margin - 1);
    paint(pane);
    const int spacing = 3 * (int)port->rows <= room ? 2 : 1, used = (int)port->rows * spacing;
    draw_heading(pane, area_take_top(&area, 1));
    draw_lanes(pane, area_take_top(&area, used), spacing);
    struct area axis = area_take_top(&area, 2);
    area_take_left(&axis, margin);
    draw_axis(port, axis);
    draw_tracks(pane, &area, room - used);
    draw_details(pane, area);
}

static void act(void *opaque, enum action action)
{
    struct timeline_pane *pane = opaque;
    if (!pane->port.lane_count)
        return;
    if (action == ACT_ALL_THREADS) {
        pane->all_threads = !pane->all_threads;
        load(pane);
    } else {
        viewport_act(&pane->port, action);
    }
}

/* Goes to the start of the next run of cells whose function matches. */
static bool search(void *opaque, const char *text, int direction)
{
    struct timeline_pane *pane = opaque;
    const struct picture *picture = &pane->picture;
    const size_t count = picture->rows * picture->columns;
    if (!count)
        return false;
    size_t at = viewport_row(&pane->port) * picture->columns + viewport_column(&pane->port);
    for (size_t tried = 0; tried < count; tried++) {
        at = (at + (direction > 0 ? 1 : count - 1)) % count;
        const uint32_t function = picture->cells[at].function;
        const bool starts =
            at % picture->columns == 0 || picture->cells[at - 1].function != function;
        if (starts && strcasestr(timeline_function_name(pane->timeline, function), text)) {
            viewport_place_cursor(&pane->port, at / picture->columns, at % picture->columns);
            return true;
        }
    }
    return false;
}

const struct pane_type timeline_pane = {
    .title = "timeline",
    .hints = "+ -\tzoom\t< >\tpan\t[ ]\tdepth\t0\twhole run\t/\tsearch\ti\tinfo",
    .keys = KEYS_TIMELINE,
    .create = create,
    .destroy = destroy,
    .draw = draw,
    .act = act,
    .search = search,
};
