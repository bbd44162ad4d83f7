#include "viewer/panes/viewport.h"

#include <string.h>

/* A stretch of time or of lanes, inside [0, limit). */
struct span {
    uint64_t start, size;
};

static struct span confine(int64_t start, uint64_t size, uint64_t least, uint64_t limit)
{
    size = size < least ? least : size;
    size = size > limit ? limit : size;
    const uint64_t from = start < 0 ? 0 : (uint64_t)start;
    return (struct span){ from > limit - size ? limit - size : from, size };
}

/* Gives the span a new size, keeping `anchor` at the same place in it. */
static struct span rescale(struct span span, uint64_t anchor, uint64_t size, uint64_t least,
                           uint64_t limit)
{
    size = confine(0, size, least, limit).size;
    const uint64_t before = (uint64_t)((__uint128_t)(anchor - span.start) * size / span.size);
    return confine((int64_t)(anchor - before), size, least, limit);
}

static uint64_t inside(uint64_t value, struct span span)
{
    return value < span.start               ? span.start
           : value < span.start + span.size ? value
                                            : span.start + span.size - 1;
}

static struct span time_span(const struct viewport *port)
{
    return (struct span){ port->window.from, port->window.to - port->window.from };
}

static struct span lane_span(const struct viewport *port)
{
    return (struct span){ port->window.first_lane, port->window.lane_count };
}

static void show(struct viewport *port, struct span time, struct span lanes)
{
    port->window = (struct window){ time.start, time.start + time.size, lanes.start, lanes.size,
                                    port->window.depth };
    port->time = inside(port->time, time);
    port->lane = inside(port->lane, lanes);
    if (port->rows > lanes.size)
        port->rows = lanes.size;
}

static void show_and_remember(struct viewport *port, struct span time, struct span lanes)
{
    const struct window before = port->window;
    show(port, time, lanes);
    if (before.from == port->window.from && before.to == port->window.to &&
        before.lane_count == lanes.size)
        return;
    if (port->history_count == VIEWPORT_HISTORY)
        memmove(port->history, port->history + 1, --port->history_count * sizeof before);
    port->history[port->history_count++] = before;
}

void viewport_init(struct viewport *port, uint64_t duration, size_t lanes, uint32_t deepest,
                   uint32_t depth)
{
    *port = (struct viewport){ .duration = duration ? duration : 1,
                               .lane_count = lanes,
                               .deepest = deepest,
                               .rows = 1,
                               .columns = 1,
                               .window.depth = depth,
                               .time = duration / 2 };
    show(port, (struct span){ 0, port->duration }, (struct span){ 0, lanes });
}

void viewport_resize(struct viewport *port, int rows, int columns)
{
    port->rows = confine(0, rows > 0 ? (uint64_t)rows : 0, 1, port->window.lane_count).size;
    port->columns = confine(0, columns > 0 ? (uint64_t)columns : 0, 1, time_span(port).size).size;
}

/* The inverse of how window_cell divides a span into parts. */
static size_t part_of(uint64_t value, struct span span, size_t parts)
{
    return (size_t)(((__uint128_t)(value - span.start + 1) * parts - 1) / span.size);
}

size_t viewport_row(const struct viewport *port)
{
    return part_of(port->lane, lane_span(port), port->rows);
}

size_t viewport_column(const struct viewport *port)
{
    return part_of(port->time, time_span(port), port->columns);
}

struct window viewport_cell(const struct viewport *port, size_t row, size_t column)
{
    return window_cell(&port->window, row, port->rows, column, port->columns);
}

/* The cursor keeps its lane, of the several that its row may have. */
static void place_in_column(struct viewport *port, size_t column)
{
    const struct window cell = viewport_cell(port, 0, column);
    port->time = cell.from + (cell.to - cell.from) / 2;
}

void viewport_place_cursor(struct viewport *port, size_t row, size_t column)
{
    place_in_column(port, column);
    port->lane = viewport_cell(port, row, column).first_lane;
}

/* Moves by whole cells, and pushes the window along at its edges. */
static void move_cursor(struct viewport *port, long down, long right)
{
    const long row = (long)viewport_row(port) + down, column = (long)viewport_column(port) + right;
    const size_t new_row = inside(row < 0 ? 0 : (uint64_t)row, (struct span){ 0, port->rows });
    const size_t new_column =
        inside(column < 0 ? 0 : (uint64_t)column, (struct span){ 0, port->columns });
    const struct span time = time_span(port), lanes = lane_span(port);
    const int64_t time_step = (column - (long)new_column) * (int64_t)(time.size / port->columns);
    const int64_t lane_step = (row - (long)new_row) * (int64_t)(lanes.size / port->rows);
    show(port, confine((int64_t)time.start + time_step, time.size, 1, port->duration),
         confine((int64_t)lanes.start + lane_step, lanes.size, 1, port->lane_count));
    if (down)
        viewport_place_cursor(port, new_row, new_column);
    else
        place_in_column(port, new_column);
}

static void pan(struct viewport *port, int64_t step)
{
    const struct span time = time_span(port);
    const struct span moved = confine((int64_t)time.start + step, time.size, 1, port->duration);
    port->time += moved.start - time.start;
    show_and_remember(port, moved, lane_span(port));
}

void viewport_zoom_to(struct viewport *port, struct window window)
{
    show_and_remember(
        port, confine((int64_t)window.from, window.to - window.from, port->columns, port->duration),
        (struct span){ window.first_lane, window.lane_count });
}

static struct span around(struct span span, uint64_t value, uint64_t limit)
{
    return inside(value, span) == value
               ? span
               : confine((int64_t)value - (int64_t)(span.size / 2), span.size, 1, limit);
}

void viewport_reveal(struct viewport *port, uint64_t time, size_t lane)
{
    port->time = time;
    port->lane = lane;
    show(port, around(time_span(port), time, port->duration),
         around(lane_span(port), lane, port->lane_count));
}

void viewport_take_history(struct viewport *port, const struct viewport *old)
{
    port->history_count = 0;
    for (const struct window *at = old->history; at < old->history + old->history_count; at++) {
        struct window own = *at;
        if (own.to >= old->duration || own.to > port->duration)
            own.to = port->duration;
        if (old->lane_count != port->lane_count) {
            own.first_lane = 0;
            own.lane_count = port->lane_count;
        }
        if (own.from < own.to)
            port->history[port->history_count++] = own;
    }
}

static void go_back(struct viewport *port)
{
    if (!port->history_count)
        return;
    const struct window *before = &port->history[--port->history_count];
    show(port, (struct span){ before->from, before->to - before->from },
         (struct span){ before->first_lane, before->lane_count });
}

void viewport_act(struct viewport *port, enum action action)
{
    const struct span time = time_span(port), lanes = lane_span(port);
    switch (action) {
    case ACT_ZOOM_IN:
    case ACT_ZOOM_OUT:
        show_and_remember(port,
                          rescale(time, port->time,
                                  action == ACT_ZOOM_IN ? time.size / 2 : time.size * 2 + 1,
                                  port->columns, port->duration),
                          lanes);
        break;
    case ACT_FEWER_LANES:
    case ACT_MORE_LANES:
        show_and_remember(port, time,
                          rescale(lanes, port->lane,
                                  action == ACT_FEWER_LANES ? (lanes.size + 1) / 2 : lanes.size * 2,
                                  1, port->lane_count));
        break;
    case ACT_WHOLE_RUN:
        show_and_remember(port, (struct span){ 0, port->duration },
                          (struct span){ 0, port->lane_count });
        break;
    case ACT_PAN_LEFT:
    case ACT_PAN_RIGHT:
        pan(port, (action == ACT_PAN_LEFT ? -1 : 1) * (int64_t)(time.size / 4 + 1));
        break;
    case ACT_BACK:
        go_back(port);
        break;
    case ACT_SHALLOWER:
        port->window.depth -= port->window.depth > 0;
        break;
    case ACT_DEEPER:
        port->window.depth += port->window.depth < port->deepest;
        break;
    case ACT_LEFT:
    case ACT_RIGHT:
        move_cursor(port, 0, action == ACT_LEFT ? -1 : 1);
        break;
    case ACT_FIRST:
    case ACT_LAST:
        pan(port, (action == ACT_FIRST ? -1 : 1) * (int64_t)port->duration);
        place_in_column(port, action == ACT_FIRST ? 0 : port->columns - 1);
        break;
    default:
        move_cursor(port, action_rows(action, (long)port->rows, 0), 0);
    }
}
