#include "viewer/panes/timeline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "db/query/mpi/calls.h"
#include "db/query/subject.h"
#include "db/report/report.h"

enum { WIDEST_LABEL = 18, SHORTEST_SHOWN_NS = 50 * 1000 * 1000 };

static int lane_label_width(struct timeline *timeline, size_t lane)
{
    struct buffer name = { 0 };
    lanes_name(timeline_lanes(timeline), lane, false, &name);
    const int width = (int)text_width(buffer_text(&name));
    buffer_free(&name);
    return width < WIDEST_LABEL ? width : WIDEST_LABEL;
}

static void repaint(struct timeline_pane *pane)
{
    picture_free(&pane->lanes.picture);
    picture_free(&pane->second.picture);
}

static void mark_code(struct timeline_pane *pane, struct subject code)
{
    pane->marked_code = code;
    timeline_mark(pane->timeline, &code);
    repaint(pane);
}

static void load(struct timeline_pane *pane)
{
    struct profile *profile = pane->workspace->whole;
    const bool is_same = pane->timeline && timeline_lanes(pane->timeline)->profile == profile;
    const bool showed_all =
        pane->timeline && !pane->port.window.from &&
        pane->port.window.to >= profile_overview(timeline_lanes(pane->timeline)->profile)->duration;
    const bool has_grown =
        pane->timeline &&
        profile_original(timeline_lanes(pane->timeline)->profile) != pane->workspace->original;
    timeline_destroy(pane->timeline);
    struct timeline *timeline = pane->timeline =
        timeline_create(profile, (struct lane_choice){ pane->all_threads, pane->lane_filter });
    mark_code(pane, is_same ? pane->marked_code : (struct subject){ 0 });
    const size_t lanes = timeline_lanes(timeline)->count;
    const struct viewport old = pane->port;
    const uint32_t deepest = timeline_deepest(timeline);
    pane->is_marking = false;
    pane->port.lane_count = 0;
    if (!lanes)
        return;
    viewport_init(&pane->port, profile_overview(profile)->duration, lanes, deepest,
                  !old.lane_count              ? timeline_telling_depth(timeline)
                  : old.window.depth < deepest ? old.window.depth
                                               : deepest);
    if (old.lane_count) {
        pane->port.window.from = old.window.from;
        pane->port.window.to = showed_all || old.window.to > pane->port.window.to
                                   ? pane->port.window.to
                                   : old.window.to;
        if (has_grown && old.window.first_lane + old.window.lane_count <= lanes &&
            old.window.lane_count < old.lane_count) {
            pane->port.window.first_lane = old.window.first_lane;
            pane->port.window.lane_count = old.window.lane_count;
        }
        pane->port.lane = has_grown && old.lane < lanes ? old.lane : pane->port.lane;
        pane->port.time = old.time;
        viewport_resize(&pane->port, (int)old.rows, (int)old.columns);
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
    pane->lane_filter = memory_string("");
    return pane;
}

static void destroy(void *opaque)
{
    struct timeline_pane *pane = opaque;
    repaint(pane);
    timeline_destroy(pane->timeline);
    free(pane->lane_filter);
    free(pane);
}

static void draw(void *opaque, struct area area)
{
    struct timeline_pane *pane = opaque;
    if (!pane->timeline || timeline_lanes(pane->timeline)->profile != pane->workspace->whole)
        load(pane);
    pane->workspace->is_held = pane->is_marking;
    pane->workspace->hints =
        !pane->port.lane_count ? ""
        : pane->is_marking     ? "h l\ttime\tj k\trows\tEnter\tselect\t+\tzoom\tEsc\tcancel"
        : timeline_pane_is_at_gpu(pane)
            ? "+ -\tzoom\t[ ]\tdepth\tc C\toperations\tx\tdetails\tSpace\tmark\tEnter\tselect"
        : mpi_has_calls(pane->workspace->whole)
            ? "+ -\tzoom\t[ ]\tdepth\tc C\tMPI "
              "calls\tp\tpartner\tx\tdetails\tSpace\tmark\tEnter\tselect"
            : "+ -\tzoom\t[ ]\tdepth\tSpace\tmark\tEnter\tselect\t< >\tpan\t*\twhole "
              "run\tv\tdepths, summary\tF\trows\to\topen in\tx\tstatistics";
    if (pane->port.lane_count) {
        timeline_pane_draw(pane, area);
        return;
    }
    char *advice = memory_printf("To see what ran when, record one: %s -t ./app", cli_measure);
    pane_draw_excuse(area, "This run has no trace.", advice);
    free(advice);
}

static struct window cursor_cell(const struct timeline_pane *pane)
{
    return viewport_cell(&pane->port, viewport_row(&pane->port), viewport_column(&pane->port));
}

uint32_t timeline_pane_function(const struct timeline_pane *pane)
{
    return pane->lanes.picture
        .cells[viewport_row(&pane->port) * pane->port.columns + viewport_column(&pane->port)]
        .function;
}

struct window timeline_pane_marked(const struct timeline_pane *pane)
{
    const struct window a = pane->anchor, b = cursor_cell(pane);
    struct window marked = pane->port.window;
    if (!pane->is_marking)
        return marked;
    marked.from = a.from < b.from ? a.from : b.from;
    marked.to = a.to > b.to ? a.to : b.to;
    if (pane->marks_rows) {
        const size_t a_end = a.first_lane + a.lane_count, b_end = b.first_lane + b.lane_count;
        marked.first_lane = a.first_lane < b.first_lane ? a.first_lane : b.first_lane;
        marked.lane_count = (a_end > b_end ? a_end : b_end) - marked.first_lane;
    }
    return marked;
}

static void begin_marking(struct timeline_pane *pane)
{
    pane->is_marking = true;
    pane->marks_rows = false;
    pane->anchor = cursor_cell(pane);
}

static void select_marked(struct timeline_pane *pane)
{
    const struct window marked = timeline_pane_marked(pane);
    const uint64_t step = (pane->port.window.to - pane->port.window.from) / pane->port.columns / 10;
    struct buffer ranks = { 0 }, threads = { 0 }, time = { 0 };
    char from[FORMAT_SIZE], to[FORMAT_SIZE];
    if (marked.lane_count < pane->port.lane_count || *pane->lane_filter)
        lanes_list(timeline_lanes(pane->timeline), marked.first_lane, marked.lane_count, &ranks,
                   &threads);
    if (marked.from || marked.to < pane->port.duration)
        buffer_printf(&time, "%s:%s", timeline_pane_time(from, marked.from, step),
                      marked.to < pane->port.duration ? timeline_pane_time(to, marked.to, step)
                                                      : "");
    if (!ranks.size && !threads.size && !time.size) {
        workspace_say(pane->workspace, "Zoom in first, or mark a range with Space");
    } else if (workspace_select(pane->workspace, buffer_text(&ranks), buffer_text(&threads),
                                buffer_text(&time))) {
        pane->is_marking = false;
        workspace_go(pane->workspace, &top_down_pane, false);
    }
    buffer_free(&ranks);
    buffer_free(&threads);
    buffer_free(&time);
}

static void set_lane_filter(struct timeline_pane *pane, const char *filter)
{
    free(pane->lane_filter);
    pane->lane_filter = memory_string(filter);
    load(pane);
}

static bool answer_lane_filter(void *opaque, const struct prompt *prompt, size_t *position,
                               struct error *err)
{
    struct timeline_pane *pane = opaque;
    struct lanes lanes;
    *position = strlen(prompt->text);
    lanes_choose(&lanes, pane->workspace->whole,
                 (struct lane_choice){ pane->all_threads, prompt->text });
    const bool has_any = lanes.count > 0;
    if (has_any)
        set_lane_filter(pane, prompt->text);
    lanes_free(&lanes);
    return has_any || error_set(err, "no row matches%s",
                                lanes.hidden_count ? "; a shows the quiet ones too" : "");
}

static void go_back(struct timeline_pane *pane)
{
    if (pane->is_marking) {
        pane->is_marking = false;
    } else if (pane->port.history_count) {
        viewport_act(&pane->port, ACT_BACK);
    } else {
        if (pane->marked_code.scope)
            mark_code(pane, (struct subject){ 0 });
        workspace_go_back(pane->workspace);
    }
}

static void move(struct timeline_pane *pane, enum action action)
{
    if (pane->is_marking && action == ACT_ZOOM_IN) {
        viewport_zoom_to(&pane->port, timeline_pane_marked(pane));
        pane->is_marking = false;
        return;
    }
    if (pane->marked_code.scope && (action == ACT_DEEPER || action == ACT_SHALLOWER))
        mark_code(pane, (struct subject){ 0 });
    else
        viewport_act(&pane->port, action);
    pane->marks_rows |= action_rows(action, 1, 0) != 0;
}

static void act(void *opaque, enum action action)
{
    struct timeline_pane *pane = opaque;
    switch (pane->port.lane_count || action == ACT_BACK ? action : ACT_NONE) {
    case ACT_NONE:
        break;
    case ACT_ALL_THREADS:
        pane->all_threads = !pane->all_threads;
        load(pane);
        if (!pane->port.lane_count)
            set_lane_filter(pane, "");
        break;
    case ACT_FILTER_LANES:
        prompt_open(
            &pane->workspace->prompt,
            &(struct question){ .label = " Rows: ", .state = pane, .answer = answer_lane_filter },
            pane->lane_filter,
            "Ranks as in 0,4-7 (threads, if there is one rank), or a search in the rows' full "
            "names, as in 'GPU' or 'on node3'; nothing for all.");
        break;
    case ACT_NEXT_KIND:
        pane->second_kind = !pane->shows_second                   ? SECOND_DEPTHS
                            : pane->second_kind == SECOND_SUMMARY ? SECOND_NONE
                                                                  : SECOND_SUMMARY;
        picture_free(&pane->second.picture);
        break;
    case ACT_MARK:
        pane->is_marking ? (void)(pane->is_marking = false) : begin_marking(pane);
        break;
    case ACT_NEXT_CALL:
    case ACT_PREVIOUS_CALL:
    case ACT_PARTNER:
        if (action != ACT_PARTNER && timeline_pane_is_at_gpu(pane))
            timeline_pane_follow_gpu(pane, action == ACT_NEXT_CALL ? 1 : -1);
        else
            timeline_pane_follow_call(pane, action);
        break;
    case ACT_ENTER:
        select_marked(pane);
        break;
    case ACT_BACK:
        go_back(pane);
        break;
    default:
        move(pane, action);
    }
}

/* Dragging marks a range, and the wheel zooms. */
static void click(void *opaque, struct mouse mouse)
{
    struct timeline_pane *pane = opaque;
    const struct area area = pane->picture_area;
    if (pane->port.lane_count && mouse.action == MOUSE_PRESS &&
        area_holds(pane->stack_area, mouse.y, mouse.x)) {
        const size_t depth = pane->stack_first + (size_t)(mouse.y - pane->stack_area.y);
        pane->port.window.depth = depth < pane->port.deepest ? (uint32_t)depth : pane->port.deepest;
    }
    if (!pane->port.lane_count || !area_holds(area, mouse.y, mouse.x) ||
        (size_t)(mouse.x - area.x) >= pane->port.columns)
        return;
    viewport_place_cursor(&pane->port, (size_t)((mouse.y - area.y) / pane->spacing),
                          (size_t)(mouse.x - area.x));
    if (mouse.action == MOUSE_PRESS) {
        begin_marking(pane);
    } else if (mouse.action == MOUSE_RELEASE) {
        pane->marks_rows = pane->anchor.first_lane != cursor_cell(pane).first_lane;
        pane->is_marking &= pane->marks_rows || pane->anchor.from != cursor_cell(pane).from;
    } else {
        viewport_act(&pane->port, mouse.action == MOUSE_WHEEL_UP ? ACT_ZOOM_IN : ACT_ZOOM_OUT);
    }
}

static void abandon(void *opaque)
{
    repaint(opaque);
}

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
static bool search(void *opaque, const struct pattern *pattern, int direction)
{
    return search_cells(opaque, pattern, direction) ||
           (timeline_pane_refine(opaque, TO_THE_END) && search_cells(opaque, pattern, direction));
}

static void bookmark(void *opaque, bool returns)
{
    struct timeline_pane *pane = opaque;
    if (returns) {
        pane->port.time = pane->bookmark.time;
        pane->port.lane = pane->bookmark.lane;
    }
    pane->bookmark = (struct viewport_cursor){ pane->port.time, pane->port.lane };
}

static struct subject subject(void *opaque)
{
    struct timeline_pane *pane = opaque;
    if (!pane->port.lane_count)
        return (struct subject){ 0 };
    const struct window cell = cursor_cell(pane);
    const uint32_t function = timeline_pane_function(pane);
    size_t depth;
    struct stack_frame *stack = timeline_stack(pane->timeline, &cell, function, &depth);
    const size_t shown = cell.depth < depth && !pane->marked_code.scope ? cell.depth : depth - 1;
    struct subject found =
        function && function == pane->marked_code.scope
            ? pane->marked_code
            : subject_of_context(pane->workspace->whole, depth ? stack[shown].context : 0);
    found.has_time = true;
    found.thread_plus_one = timeline_lanes(pane->timeline)->threads[cell.first_lane] + 1;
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
    set_lane_filter(pane, "");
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

/* Takes the depth at which the stack at the cursor has that function, if it does. */
static void go_to_depth_of(struct timeline_pane *pane, uint32_t function)
{
    timeline_pane_paint(pane);
    const struct window cell = cursor_cell(pane);
    size_t depth;
    struct stack_frame *stack =
        timeline_stack(pane->timeline, &cell, timeline_pane_function(pane), &depth);
    while (depth && stack[depth - 1].function != function)
        depth--;
    pane->port.window.depth = depth ? (uint32_t)depth - 1 : pane->port.window.depth;
    free(stack);
}

/* An event is shown in the middle third. */
static bool show_event(struct timeline_pane *pane, const struct subject *event)
{
    mark_code(pane, (struct subject){ 0 });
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
        go_to_depth_of(pane, event->scope);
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
    mark_code(pane, *code);
    if (go_to_marked_code(pane))
        return true;
    viewport_act(&pane->port, ACT_WHOLE_RUN);
    if (!go_to_marked_code(pane))
        show_all_lanes(pane);
    if (go_to_marked_code(pane))
        return true;
    mark_code(pane, (struct subject){ 0 });
    return false;
}

static bool show(void *opaque, const struct subject *wanted)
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

static void explain(void *opaque, struct buffer *out, unsigned width)
{
    struct timeline_pane *pane = opaque;
    if (!pane->port.lane_count)
        return;
    timeline_pane_refine(pane, TO_THE_END);
    (timeline_pane_is_at_gpu(pane) ? timeline_pane_explain_gpu
                                   : timeline_pane_explain_call)(pane, out, width);
    const struct window cell = cursor_cell(pane);
    explain_timeline(out, pane->timeline, &cell, timeline_pane_function(pane), &pane->lanes.picture,
                     width);
}

static void describe(void *opaque, struct request *request, struct lens *lens)
{
    struct timeline_pane *pane = opaque;
    const struct window *window = &pane->port.window;
    if (!pane->port.lane_count)
        return;
    request->type = view_type_named("timeline");
    request_set(request, ASK_DEPTH, "%" PRIu32, window->depth);
    if (*pane->lane_filter)
        request_set(request, ASK_ROWS, "%s", pane->lane_filter);
    if (window->lane_count < pane->port.lane_count)
        request_set(request, ASK_ROW_RANGE, "%zu-%zu", window->first_lane,
                    window->first_lane + window->lane_count - 1);
    if (pane->all_threads)
        request_set(request, ASK_ALL_THREADS, "%s", "");
    if (pane->marked_code.scope)
        request_mark(request, pane->workspace->whole, &pane->marked_code);
    for (enum setting_kind kind = SET_RANK; kind <= SET_TIME; kind++)
        lens_remove_all(lens, kind);
    lens_remove_all(lens, SET_FORMULA);
    struct buffer time = { 0 };
    format_time_range(&time, window->from, window->to);
    if (window->from || window->to < pane->port.duration)
        lens_add(lens, SET_TIME, buffer_text(&time), &(struct error){ 0 });
    buffer_free(&time);
}

const struct pane_type timeline_pane = {
    .title = "timeline",
    .short_title = "time",
    .keys = KEYS_TIMELINE,
    .create = create,
    .destroy = destroy,
    .draw = draw,
    .act = act,
    .click = click,
    .abandon = abandon,
    .search = search,
    .bookmark = bookmark,
    .subject = subject,
    .show = show,
    .explain = explain,
    .describe = describe,
};
