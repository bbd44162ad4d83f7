#include "viewer/panes/timeline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "db/query/mpi/calls.h"
#include "db/report/report.h"

enum { WIDEST_LABEL = 18 };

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

void timeline_pane_mark(struct timeline_pane *pane, struct subject code)
{
    pane->marked_code = code;
    timeline_mark(pane->timeline, &code);
    repaint(pane);
}

/* A refresh gives threads other numbers. */
static void put_cursor_on(struct timeline_pane *pane, struct thread wanted)
{
    for (size_t lane = 0; lane < pane->port.lane_count; lane++) {
        const struct thread own = lanes_thread(timeline_lanes(pane->timeline), lane);
        if (own.rank == wanted.rank && own.pid == wanted.pid && own.number == wanted.number &&
            own.process_start == wanted.process_start &&
            own.is_gpu_stream == wanted.is_gpu_stream) {
            viewport_reveal(&pane->port, pane->port.time, lane);
            return;
        }
    }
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
    const struct thread at_cursor =
        pane->timeline && pane->port.lane_count
            ? lanes_thread(timeline_lanes(pane->timeline), pane->port.lane)
            : (struct thread){ 0 };
    timeline_destroy(pane->timeline);
    struct timeline *timeline = pane->timeline =
        timeline_create(profile, (struct lane_choice){ pane->all_threads, pane->lane_filter });
    timeline_pane_mark(pane, is_same ? pane->marked_code : (struct subject){ 0 });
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
        if ((has_grown || lanes == old.lane_count) &&
            old.window.first_lane + old.window.lane_count <= lanes &&
            old.window.lane_count < old.lane_count) {
            pane->port.window.first_lane = old.window.first_lane;
            pane->port.window.lane_count = old.window.lane_count;
        }
        pane->port.lane = pane->port.window.first_lane;
        pane->port.time = old.time;
        put_cursor_on(pane, at_cursor);
        viewport_take_history(&pane->port, &old);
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
    if (!pane->port.lane_count && *pane->lane_filter) { /* its threads have become quiet */
        pane->all_threads = true;
        load(pane);
        if (!pane->port.lane_count)
            timeline_pane_filter(pane, "");
    }
    pane->workspace->is_held = pane->is_marking || pane->marked_code.scope;
    workspace_hint(
        pane->workspace, "%s",
        !pane->port.lane_count ? ""
        : pane->is_marking     ? "h l\ttime\tj k\trows\tEnter\tselect\t+\tzoom\tEsc\tcancel"
        : timeline_pane_is_at_gpu(pane)
            ? "+ -\tzoom\t[ ]\tdepth\tc C\toperations\tx\texplain\tSpace\tmark\tEnter\tselect"
        : mpi_has_calls(pane->workspace->whole)
            ? "+ -\tzoom\t[ ]\tdepth\tc C\tMPI calls\t"
              "p\tpartner\tx\texplain\tSpace\tmark\tEnter\tselect"
            : "+ -\tzoom\t[ ]\tdepth\tSpace\tmark\tEnter\tselect\tx\texplain\t< >\tpan\t"
              "*\twhole run\tv\tdepths, summary\tF\trows\to\topen in\tw\twrite");
    if (pane->port.lane_count) {
        timeline_pane_draw(pane, area);
        return;
    }
    char *advice = memory_printf("To see what ran when, record one: %s -t ./app", cli_measure);
    pane_draw_excuse(area, "This run has no trace.", advice);
    free(advice);
}

uint32_t timeline_pane_function(const struct timeline_pane *pane)
{
    return pane->lanes.picture
        .cells[viewport_row(&pane->port) * pane->port.columns + viewport_column(&pane->port)]
        .function;
}

struct window timeline_pane_marked(const struct timeline_pane *pane)
{
    const struct window a = pane->anchor, b = timeline_pane_cell(pane);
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
    pane->anchor = timeline_pane_cell(pane);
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

void timeline_pane_filter(struct timeline_pane *pane, const char *filter)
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
        timeline_pane_filter(pane, prompt->text);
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
            timeline_pane_mark(pane, (struct subject){ 0 });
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
        timeline_pane_mark(pane, (struct subject){ 0 });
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
            timeline_pane_filter(pane, "");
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
        pane->marks_rows = pane->anchor.first_lane != timeline_pane_cell(pane).first_lane;
        pane->is_marking &= pane->marks_rows || pane->anchor.from != timeline_pane_cell(pane).from;
    } else {
        viewport_act(&pane->port, mouse.action == MOUSE_WHEEL_UP ? ACT_ZOOM_IN : ACT_ZOOM_OUT);
    }
}

static void abandon(void *opaque)
{
    repaint(opaque);
}

static void explain(void *opaque, struct buffer *out, unsigned width)
{
    struct timeline_pane *pane = opaque;
    if (!pane->port.lane_count)
        return;
    timeline_pane_refine(pane, TO_THE_END);
    (timeline_pane_is_at_gpu(pane) ? timeline_pane_explain_gpu
                                   : timeline_pane_explain_call)(pane, out, width);
    const struct window cell = timeline_pane_cell(pane);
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
    lens_remove_selection(lens);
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
    .key = '4',
    .keys = KEYS_TIMELINE,
    .create = create,
    .destroy = destroy,
    .draw = draw,
    .act = act,
    .click = click,
    .abandon = abandon,
    .search = timeline_pane_search,
    .bookmark = timeline_pane_bookmark,
    .subject = timeline_pane_subject,
    .show = timeline_pane_show,
    .explain = explain,
    .describe = describe,
};
