/* Draws the timeline pane. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "db/query/chart.h"
#include "db/query/gpu/operations.h"
#include "db/query/mpi/calls.h"
#include "viewer/panes/timeline.h"

enum { TICK_SPACING = 11, HEIGHT_FOR_OVERVIEW = 16, LEAST_SECOND = 4, TALLEST_SUMMARY = 12 };

/* Returns whether it had to. */
static bool paint(struct timeline_pane *pane, struct canvas *canvas, enum picture_kind kind,
                  const struct window *new, size_t rows)
{
    const struct window *old = &canvas->window;
    if (canvas->picture.rows == rows && canvas->picture.columns == pane->port.columns &&
        old->from == new->from && old->to == new->to && old->depth == new->depth &&
        old->first_lane == new->first_lane && old->lane_count == new->lane_count)
        return false;
    timeline_sketch(pane->timeline, kind, new, rows, pane->port.columns, &canvas->picture);
    canvas->window = *new;
    return true;
}

void timeline_pane_paint(struct timeline_pane *pane)
{
    if (paint(pane, &pane->lanes, PICTURE_LANES, &pane->port.window, pane->port.rows))
        legend_update(&pane->legend, pane->timeline, &pane->lanes.picture);
}

bool timeline_pane_refine(struct timeline_pane *pane, enum effort effort)
{
    const bool was_final = !pane->lanes.picture.unfinished;
    const bool is_final = timeline_refine(pane->timeline, &pane->lanes.picture, effort);
    if (is_final && !was_final)
        legend_update(&pane->legend, pane->timeline, &pane->lanes.picture);
    return is_final;
}

/* The depths, of one thread, take least. A picture that has become final is worth drawing. */
static bool refine(void *opaque)
{
    struct timeline_pane *pane = opaque;
    if (pane->second.picture.unfinished &&
        (pane->second_kind != SECOND_SUMMARY || !pane->lanes.picture.unfinished))
        return !timeline_refine(pane->timeline, &pane->second.picture, ONE_STEP);
    return !timeline_pane_refine(pane, ONE_STEP);
}

const char *timeline_pane_time(char text[FORMAT_SIZE], uint64_t time, uint64_t step)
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
    const struct window shown = timeline_pane_marked(pane);
    const uint64_t step = (port->window.to - port->window.from) / port->columns;
    const size_t hidden = timeline_lanes(pane->timeline)->hidden_count;
    char from[FORMAT_SIZE], to[FORMAT_SIZE], whole[FORMAT_SIZE];
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    if (pane->marked_code.scope) {
        pen_write(&pen, STYLE_WARM, " where it runs (Esc)");
    } else {
        pen_printf(&pen, STYLE_STRONG, " depth %" PRIu32, port->window.depth);
        pen_printf(&pen, STYLE_DIM, " of %" PRIu32, port->deepest);
    }
    pen_printf(&pen, pane->is_marking ? STYLE_WARM : STYLE_STRONG, "   %s%s to %s s",
               pane->is_marking ? "marked: " : "", timeline_pane_time(from, shown.from, step),
               timeline_pane_time(to, shown.to, step));
    pen_printf(&pen, STYLE_DIM, " of %s", format_duration(whole, port->duration));
    pen_write(&pen, STYLE_PLAIN, pane->lanes.picture.unfinished ? "  " : "");
    if (pane->lanes.picture.unfinished)
        pen_printf(&pen, STYLE_NOTICE, " preview, %.0f%% read ",
                   100 * picture_progress(&pane->lanes.picture));
    if (*pane->lane_filter)
        pen_printf(&pen, STYLE_WARM, "   rows %s (F)", pane->lane_filter);
    if (port->rows < port->window.lane_count)
        pen_printf(&pen, STYLE_DIM, "   %zu threads in %zu rows (z)", port->window.lane_count,
                   port->rows);
    else if (port->window.lane_count < port->lane_count)
        pen_printf(&pen, STYLE_DIM, "   %zu of %zu threads (Z)", port->window.lane_count,
                   port->lane_count);
    if (hidden && pen_room(&pen) >= 22)
        pen_printf(&pen, STYLE_DIM, "   %zu quiet hidden (a)", hidden);
    else if (hidden)
        pen_printf(&pen, STYLE_DIM, "  +%zu (a)", hidden);
}

static bool overlaps(uint64_t from, uint64_t to, uint64_t other_from, uint64_t other_to)
{
    return from < other_to && other_from < to;
}

/* The whole run as a line, which is thick where it is shown. */
static void draw_overview(const struct timeline_pane *pane, struct area area)
{
    const struct viewport *port = &pane->port;
    const struct window whole = { .to = port->duration, .lane_count = 1 };
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    pen_field(&pen, STYLE_DIM, " run", pane->label_width + 2, CUT_END);
    for (size_t column = 0; column < port->columns; column++) {
        const struct window cell = window_cell(&whole, 0, 1, column, port->columns);
        const bool is_shown = overlaps(cell.from, cell.to, port->window.from, port->window.to);
        pen_write(&pen, is_shown ? STYLE_TINT : STYLE_DIM,
                  draw_glyph(is_shown ? GLYPH_THICK : GLYPH_THIN));
    }
}

static void draw_label(const struct timeline_pane *pane, struct pen *pen,
                       const struct window *lanes, bool is_cursor)
{
    const struct lanes *all = timeline_lanes(pane->timeline);
    bool is_selected = false;
    for (size_t i = 0; i < lanes->lane_count; i++)
        is_selected |=
            profile_has_thread(pane->workspace->profile, all->threads[lanes->first_lane + i]);
    struct buffer name = { 0 };
    lanes_name(all, lanes->first_lane, false, &name);
    pen_write(pen, STYLE_STRONG, is_cursor ? ">" : is_selected ? " " : "-");
    pen_field(pen,
              !is_selected ? STYLE_DIM
              : is_cursor  ? STYLE_STRONG
                           : STYLE_PLAIN,
              buffer_text(&name), pane->label_width, CUT_MIDDLE);
    pen_write(pen, STYLE_DIM, lanes->lane_count > 1 ? "+" : " ");
    buffer_free(&name);
}

static void draw_lanes(struct timeline_pane *pane, struct area area)
{
    const struct viewport *port = &pane->port;
    const size_t cursor_row = viewport_row(port), cursor_column = viewport_column(port);
    const struct window marked = timeline_pane_marked(pane);
    for (size_t row = 0; row < port->rows; row++) {
        const struct window lanes = viewport_cell(port, row, 0);
        const bool is_marked =
            pane->is_marking && overlaps(lanes.first_lane, lanes.first_lane + lanes.lane_count,
                                         marked.first_lane, marked.first_lane + marked.lane_count);
        struct pen pen = pen_at(area, ((int)row + 1) * pane->spacing - 1, STYLE_PLAIN);
        draw_label(pane, &pen, &lanes, row == cursor_row);
        for (size_t column = 0; column < port->columns; column++) {
            const struct window cell = viewport_cell(port, row, column);
            legend_draw_cell(
                &pane->legend, &pen, pane->lanes.picture.cells[row * port->columns + column],
                (row == cursor_row && column == cursor_column) ||
                    (is_marked && overlaps(cell.from, cell.to, marked.from, marked.to)));
        }
        /* Beside the rows, a bar shows where they lie among all. */
        if (port->window.lane_count < port->lane_count)
            pen_write(&pen, STYLE_TINT,
                      overlaps(row * port->lane_count, (row + 1) * port->lane_count,
                               port->window.first_lane * port->rows,
                               (port->window.first_lane + port->window.lane_count) * port->rows)
                          ? format_bar(8)
                          : draw_glyph(GLYPH_EDGE));
    }
    pane->picture_area = area;
    area_take_left(&pane->picture_area, pane->label_width + 2);
}

static void draw_depths(struct timeline_pane *pane, struct area area)
{
    const struct viewport *port = &pane->port;
    const size_t rows = (size_t)area.height;
    struct window window = port->window;
    window.first_lane = port->lane;
    window.lane_count = 1;
    window.depth =
        window.depth > rows / 3 && port->deepest >= rows ? window.depth - (uint32_t)rows / 3 : 0;
    paint(pane, &pane->second, PICTURE_DEPTHS, &window, rows);
    for (size_t row = 0; row < rows && window.depth + row <= port->deepest; row++) {
        const struct picture_cell *cells = pane->second.picture.cells + row * port->columns;
        const bool is_shown = window.depth + row == port->window.depth;
        struct pen pen = pen_at(area, (int)row, STYLE_PLAIN);
        pen_printf(&pen, is_shown ? STYLE_STRONG : STYLE_DIM, "%*zu%c", pane->label_width + 1,
                   window.depth + row, is_shown ? '>' : ' ');
        for (size_t start = 0, end = 0; start < port->columns; start = end) {
            while (end < port->columns && cells[end].function == cells[start].function)
                end++;
            legend_draw_run(&pane->legend, &pen, pane->timeline, cells[start].function,
                            (int)(end - start));
        }
    }
}

static void draw_summary(struct timeline_pane *pane, struct area area)
{
    const size_t rows = (size_t)area.height, columns = pane->port.columns;
    paint(pane, &pane->second, PICTURE_SUMMARY, &pane->port.window, rows);
    for (size_t row = 0; row < rows; row++) {
        struct pen pen = pen_at(area, (int)row, STYLE_PLAIN);
        pen_field(&pen, STYLE_DIM,
                  !row              ? "100% "
                  : row + 1 == rows ? "0 "
                                    : "",
                  -pane->label_width - 2, CUT_END);
        for (size_t column = 0; column < columns; column++)
            legend_draw_cell(&pane->legend, &pen,
                             pane->second.picture.cells[row * columns + column], false);
    }
}

static void draw_second(struct timeline_pane *pane, struct area area)
{
    struct buffer lane = { 0 };
    struct pen pen = pen_at(area_take_top(&area, 1), 0, STYLE_PLAIN);
    lanes_name(timeline_lanes(pane->timeline), pane->port.lane, false, &lane);
    pen_field(&pen, STYLE_PLAIN, "", pane->label_width + 2, CUT_END);
    if (pane->second_kind == SECOND_SUMMARY)
        pen_write(&pen, STYLE_DIM, "summary: the share of each function among all rows (v)");
    else
        pen_printf(&pen, STYLE_DIM, "every depth of %s (v)", buffer_text(&lane));
    if (area.height)
        (pane->second_kind == SECOND_SUMMARY ? draw_summary : draw_depths)(pane, area);
    if (pane->second.picture.unfinished)
        pen_write(&pen, STYLE_WARM, "  preview");
    buffer_free(&lane);
}

/* The tracks of the cursor's thread, as far as they fit in `rows`. */
static void draw_tracks(struct timeline_pane *pane, struct area *area, int rows)
{
    const struct viewport *port = &pane->port;
    const uint32_t thread = timeline_pane_thread(pane);
    struct chart chart;
    for (size_t i = 0;
         2 * (int)i + 2 <= rows && chart_create(&chart, pane->workspace->whole, thread, i,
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

/* Above the ticks are the cursor, and a thick line for the time that is marked or selected. */
static void draw_axis(const struct timeline_pane *pane, struct area area)
{
    const struct viewport *port = &pane->port;
    const uint64_t from = port->window.from, size = port->window.to - from;
    const uint64_t step = round_step((size / port->columns + 1) * TICK_SPACING);
    struct window range = pane->is_marking ? timeline_pane_marked(pane) : (struct window){ 0 };
    if (!pane->is_marking && *lens_value(&pane->workspace->lens, SET_TIME))
        profile_time_range(pane->workspace->profile, &range.from, &range.to);
    struct pen marker = pen_at(area, 0, STYLE_PLAIN);
    for (size_t column = 0, cursor = viewport_column(port); column < port->columns; column++) {
        const struct window cell = viewport_cell(port, 0, column);
        pen_write(&marker, column == cursor ? STYLE_STRONG : STYLE_WARM,
                  column == cursor                                     ? "^"
                  : overlaps(cell.from, cell.to, range.from, range.to) ? draw_glyph(GLYPH_THICK)
                                                                       : " ");
    }
    struct pen pen = pen_at(area, 1, STYLE_PLAIN);
    for (uint64_t time = (from + step - 1) / step * step; time < port->window.to; time += step) {
        char text[FORMAT_SIZE];
        const int x = area.x + (int)((__uint128_t)(time - from) * port->columns / size);
        timeline_pane_time(text, time, step);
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
    size_t marked = cell->depth < depth ? cell->depth : depth - 1;
    for (size_t i = depth; pane->marked_code.scope && i-- > 0;)
        marked = stack[i].function == pane->marked_code.function ? i : marked;
    size_t first = depth > height ? depth - height : 0;
    if (first && first + height / 3 > marked)
        first = marked > height / 3 ? marked - height / 3 : 0;
    pane->stack_area = area;
    pane->stack_first = first;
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
    const struct window cell = timeline_pane_cell(pane);
    const uint32_t function = timeline_pane_function(pane);
    struct pen pen = pen_at(area_take_top(&area, 1), 0, STYLE_BAR);
    const struct area legend = area_take_left(&area, area.width / 2);
    char time[FORMAT_SIZE];
    struct buffer lane = { 0 };
    lanes_name(timeline_lanes(pane->timeline), cell.first_lane, area.width > 70, &lane);
    if (cell.lane_count > 1)
        buffer_printf(&lane, " and %zu more", cell.lane_count - 1);
    pen_field(&pen, STYLE_PLAIN, " share of the time shown", legend.width, CUT_END);
    pen_printf(&pen, STYLE_STRONG, " stack at %s s",
               timeline_pane_time(time, port->time, cell.to - cell.from));
    pen_printf(&pen, STYLE_PLAIN, " in %s", buffer_text(&lane));
    buffer_free(&lane);
    legend_draw(&pane->legend, legend, pane->timeline, &pane->lanes.picture, function);
    draw_stack(pane, area, &cell, function);
}

void timeline_pane_draw(struct timeline_pane *pane, struct area area)
{
    struct viewport *port = &pane->port;
    const bool has_calls = mpi_has_calls(pane->workspace->whole);
    const struct area call =
        area_take_bottom(&area, area.height >= PANE_HEIGHT_FOR_DETAILS &&
                                        (has_calls || gpu_has_data(pane->workspace->whole))
                                    ? 2
                                    : 0);
    const int margin = pane->label_width + 2, has_overview = area.height >= HEIGHT_FOR_OVERVIEW;
    const int room = area.height - 3 - has_overview -
                     (area.height >= PANE_HEIGHT_FOR_DETAILS ? area.height / 3 : 0);
    const bool wants_second =
        pane->second_kind == SECOND_DEPTHS || pane->second_kind == SECOND_SUMMARY;
    viewport_resize(port, wants_second ? room - room / 2 : room, area.width - margin - 1);
    timeline_pane_paint(pane);
    pane->spacing = 5 * (int)port->rows <= room ? 2 : 1;
    const int end = area.y + 3 + has_overview + room;
    draw_heading(pane, area_take_top(&area, 1));
    draw_overview(pane, area_take_top(&area, has_overview));
    draw_lanes(pane, area_take_top(&area, (int)port->rows * pane->spacing));
    struct area axis = area_take_top(&area, 2);
    area_take_left(&axis, margin);
    draw_axis(pane, axis);
    draw_tracks(pane, &area, end - area.y - (wants_second ? room / 2 : 0));
    const int left = end - area.y;
    const int most =
        1 + (pane->second_kind == SECOND_SUMMARY ? TALLEST_SUMMARY : (int)port->deepest + 1);
    pane->shows_second =
        wants_second || (pane->second_kind == SECOND_IF_ROOM && left >= LEAST_SECOND);
    if (pane->shows_second)
        draw_second(pane, area_take_top(&area, left < most ? left : most));
    else
        picture_free(&pane->second.picture);
    draw_details(pane, area);
    if (call.height && has_calls && !timeline_pane_is_at_gpu(pane))
        timeline_pane_draw_call(pane, call);
    else if (call.height)
        timeline_pane_draw_gpu(pane, call);
    if (pane->lanes.picture.unfinished || pane->second.picture.unfinished)
        workspace_put_off(pane->workspace, refine, pane);
}
