/* Finds names, code and events in the timeline, and tells other panes what is at its cursor. */
#include <stdlib.h>

#include "db/query/subject.h"
#include "viewer/panes/timeline.h"

enum { SHORTEST_SHOWN_NS = 50 * 1000 * 1000 };

/* Goes to the start of the next run of cells whose function matches. */
static bool search_cells(struct timeline_pane *pane, const struct pattern *pattern, int direction)
{
    const struct picture *picture = &pane->lanes.picture;
    const size_t count = picture->rows * picture->columns;
    const size_t cursor =
        count ? viewport_row(&pane->port) * picture->columns + viewport_column(&pane->port) : 0;
    for (size_t step = 0; step < count; step++) {
        const size_t at = search_order(cursor, count, direction, step);
        const uint32_t function = picture->cells[at].function;
        const bool starts =
            at % picture->columns == 0 || picture->cells[at - 1].function != function;
        if (starts && function &&
            pattern_matches(pattern, timeline_function_name(pane->timeline, function))) {
            viewport_place_cursor(&pane->port, at / picture->columns, at % picture->columns);
            return true;
        }
    }
    return false;
}

/* A preview may miss it. */
bool timeline_pane_search(void *opaque, const struct pattern *pattern, int direction)
{
    return search_cells(opaque, pattern, direction) ||
           (timeline_pane_refine(opaque, TO_THE_END) && search_cells(opaque, pattern, direction));
}

void timeline_pane_bookmark(void *opaque, bool returns)
{
    struct timeline_pane *pane = opaque;
    if (returns) {
        pane->port.time = pane->bookmark.time;
        pane->port.lane = pane->bookmark.lane;
    }
    pane->bookmark = (struct viewport_cursor){ pane->port.time, pane->port.lane };
}

struct subject timeline_pane_subject(void *opaque)
{
    struct timeline_pane *pane = opaque;
    if (!pane->port.lane_count)
        return (struct subject){ 0 };
    const struct window cell = timeline_pane_cell(pane);
    const uint32_t function = timeline_pane_function(pane);
    size_t depth;
    struct stack_frame *stack = timeline_stack(pane->timeline, &cell, function, &depth);
    const size_t shown = cell.depth < depth && !pane->marked_code.scope ? cell.depth : depth - 1;
    struct subject found =
        function && function == pane->marked_code.scope
            ? pane->marked_code
            : subject_of_context(pane->workspace->whole, depth ? stack[shown].context : 0);
    found.has_time = true;
    found.thread_plus_one = timeline_pane_thread(pane) + 1;
    found.from = cell.from;
    found.to = cell.to;
    free(stack);
    return found;
}

/* The count of lanes if it has none. */
static size_t lane_of(const struct timeline_pane *pane, uint32_t thread)
{
    const struct lanes *lanes = timeline_lanes(pane->timeline);
    size_t lane = 0;
    while (lane < lanes->count && lanes->threads[lane] != thread)
        lane++;
    return lane;
}

static void show_all_lanes(struct timeline_pane *pane)
{
    pane->all_threads = true;
    timeline_pane_filter(pane, "");
}

/* Even if it was hidden. False if it has no trace. */
static bool find_lane(struct timeline_pane *pane, uint32_t thread, size_t *lane)
{
    if (lane_of(pane, thread) == pane->port.lane_count)
        show_all_lanes(pane);
    *lane = lane_of(pane, thread);
    return *lane < pane->port.lane_count;
}

void timeline_pane_go_to(struct timeline_pane *pane, uint32_t thread, uint64_t time)
{
    size_t lane;
    if (find_lane(pane, thread, &lane))
        viewport_reveal(&pane->port, time, lane);
}

/* Takes the depth at which the stack at the cursor has that function. False if it does not. */
static bool take_depth_of(struct timeline_pane *pane, uint32_t function)
{
    const struct window cell = timeline_pane_cell(pane);
    size_t depth;
    struct stack_frame *stack =
        timeline_stack(pane->timeline, &cell, timeline_pane_function(pane), &depth);
    while (depth && stack[depth - 1].function != function)
        depth--;
    pane->port.window.depth = depth ? (uint32_t)depth - 1 : pane->port.window.depth;
    free(stack);
    return depth;
}

/* A thread that shares its core may be off it in the middle of the event, so this looks around. */
static void go_to_function(struct timeline_pane *pane, const struct subject *event)
{
    enum { LOOKS = 32 };
    const uint64_t middle = pane->port.time, step = (event->to - event->from) / LOOKS;
    timeline_pane_paint(pane);
    for (uint64_t look = 1; look < LOOKS; look++) {
        pane->port.time = look % 2 ? middle - look / 2 * step : middle + look / 2 * step;
        if (pane->port.time < pane->port.window.from || pane->port.time >= pane->port.window.to)
            continue;
        if (take_depth_of(pane, event->scope))
            return;
    }
    pane->port.time = middle;
}

/* An event is shown in the middle third. */
static bool show_event(struct timeline_pane *pane, const struct subject *event)
{
    timeline_pane_mark(pane, (struct subject){ 0 });
    size_t lane;
    if (!find_lane(pane, event->thread_plus_one - 1, &lane))
        return false;
    viewport_act(&pane->port, ACT_WHOLE_RUN);
    pane->port.lane = lane;
    const uint64_t length = event->to > event->from ? event->to - event->from : SHORTEST_SHOWN_NS;
    if (event->has_time) {
        pane->port.time = event->from + (event->to - event->from) / 2;
        viewport_zoom_to(&pane->port,
                         (struct window){ event->from > length ? event->from - length : 0,
                                          event->to + length, 0, pane->port.lane_count, 0 });
    }
    if (event->has_time && event->is_only_there)
        go_to_function(pane, event);
    return true;
}

static bool go_to_marked_cell(struct timeline_pane *pane)
{
    const struct picture *picture = &pane->lanes.picture;
    for (size_t at = 0; at < picture->rows * picture->columns; at++) {
        if (picture->cells[at].function == pane->marked_code.scope) {
            viewport_place_cursor(&pane->port, at / picture->columns, at % picture->columns);
            return true;
        }
    }
    return false;
}

/* A preview may miss it. */
static bool go_to_marked_code(struct timeline_pane *pane)
{
    timeline_pane_paint(pane);
    return go_to_marked_cell(pane) ||
           (timeline_pane_refine(pane, TO_THE_END) && go_to_marked_cell(pane));
}

/* It widens what is shown until the code is in it. */
static bool show_code(struct timeline_pane *pane, const struct subject *code)
{
    timeline_pane_mark(pane, *code);
    if (go_to_marked_code(pane))
        return true;
    viewport_act(&pane->port, ACT_WHOLE_RUN);
    if (!go_to_marked_code(pane))
        show_all_lanes(pane);
    if (go_to_marked_code(pane))
        return true;
    timeline_pane_mark(pane, (struct subject){ 0 });
    return false;
}

bool timeline_pane_show(void *opaque, const struct subject *wanted)
{
    struct timeline_pane *pane = opaque;
    if (!pane->port.lane_count)
        return true; /* the pane says why not */
    pane->is_marking = false;
    const bool found = wanted->thread_plus_one ? show_event(pane, wanted)
                                               : wanted->scope && show_code(pane, wanted);
    pane->port.history_count = 0;
    return found;
}
