#include "viewer/panes/code.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "db/query/format.h"
#include "db/query/spread.h"
#include "db/report/report.h"
#include "viewer/editor.h"

enum { SCROLL_STEP = 3, ORIGIN_WIDTH = 24, WIDEST_INSTRUCTION = 60 };

static const uint64_t *costs_of(const struct code *code)
{
    return code->is_assembly ? code->assembly.costs : code->text->costs;
}

static const char *text_of(const struct code *code, size_t index)
{
    return code->is_assembly ? code->assembly.listing.instructions[index].text
                             : code->text->lines[index];
}

static uint64_t total_of(const struct code *code)
{
    return profile_total(code->workspace->profile, code->metric);
}

bool code_visit(struct code *code, struct workspace *workspace, const struct code_place *place,
                bool is_assembly)
{
    const struct code_place old = code->place;
    const bool is_stale = code->version != workspace->version || code->metric != workspace->metric;
    const bool has_moved = is_assembly != code->is_assembly || old.scope != place->scope ||
                           old.file != place->file || old.line != place->line;
    if (is_stale || old.file != place->file) {
        source_close(code->text);
        code->text =
            place->file ? source_open(workspace->profile, place->file, &workspace->lens) : NULL;
    }
    if (is_assembly && (is_stale || has_moved))
        code->has_assembly = assembly_update(&code->assembly, workspace->profile, place->scope,
                                             workspace->metric, &workspace->lens);
    const size_t count = is_assembly  ? (code->has_assembly ? code->assembly.listing.count : 0)
                         : code->text ? code->text->line_count
                                      : 0;
    code->is_at_home |= has_moved || count != code->list.count;
    code->workspace = workspace;
    code->place = *place;
    code->is_assembly = is_assembly;
    code->version = workspace->version;
    code->metric = workspace->metric;
    code->has_had_text |= code->text != NULL;
    code->list.count = count;
    code->home = is_assembly ? code->assembly.hottest : place->line ? place->line - 1 : SIZE_MAX;
    if (code->is_at_home)
        code->list.cursor = code->home == SIZE_MAX ? 0 : code->home;
    scroller_move(&code->list, 0);
    return count > 0;
}

void code_free(struct code *code)
{
    source_close(code->text);
    assembly_free(&code->assembly);
}

static const char *warning_of(const struct code *code)
{
    return !code->list.count   ? NULL
           : code->is_assembly ? code->assembly.warning
                               : code->text->warning;
}

static void draw_title(const struct code *code, struct area area)
{
    const struct code_place *place = &code->place;
    const char *warning = warning_of(code),
               *remark = code->is_assembly || !code->list.count ? "" : place->remark;
    struct buffer title = { 0 };
    struct pen pen = pen_at(area, 0, STYLE_BAR);
    const int right = (int)(warning ? strlen(warning) + 2 : strlen(remark)),
              room = area.width - right - 2;
    if (code->is_assembly && code->list.count) {
        const char *binary = path_base(code->assembly.path);
        const int left = room - (int)strlen(binary) - (int)strlen(" in ");
        format_name(&title, code->assembly.listing.function, left > 20 ? (size_t)left : 20);
        buffer_printf(&title, " in %s", binary);
    } else {
        buffer_printf(&title, place->line ? "%s:%" PRIu32 : "%s", place->path, place->line);
    }
    pen_write(&pen, STYLE_PLAIN, " ");
    pen_field(&pen, STYLE_STRONG, buffer_text(&title), room > 20 ? room : 20, CUT_START);
    pen_write(&pen, STYLE_PLAIN, " ");
    pen.forced_style = warning ? STYLE_NOTICE : STYLE_BAR;
    pen_printf(&pen, STYLE_PLAIN, warning ? " %s " : "%s", warning ? warning : remark);
    buffer_free(&title);
}

static void draw_instruction(const struct code *code, struct pen *pen, size_t index,
                             enum style style)
{
    const struct listed_instruction *listed = &code->assembly.listing.instructions[index];
    const int room = pen_room(pen) - ORIGIN_WIDTH;
    const bool is_new_line =
        !index || listed[-1].line != listed->line || listed[-1].file != listed->file;
    struct pen own = *pen;
    for (uint32_t depth = 0; depth < listed->loop_depth && depth < 8; depth++)
        pen_write(&own, STYLE_LOOP, draw_glyph(GLYPH_EDGE));
    pen_write(&own, style, listed->text);
    pen->x += room < WIDEST_INSTRUCTION ? room : WIDEST_INSTRUCTION;
    pen->x = pen->x > own.x ? pen->x : own.x;
    if (!listed->line || !is_new_line)
        return;
    pen_printf(pen, STYLE_DIM, " %s:%" PRIu32, path_base(listed->file), listed->line);
    if (code->text && listed->line <= code->text->line_count && pen_room(pen) > ORIGIN_WIDTH &&
        strcmp(path_base(listed->file), path_base(code->place.path)) == 0) {
        const char *line = code->text->lines[listed->line - 1];
        struct buffer text = { 0 };
        source_expand_tabs(&text, line + strspn(line, " \t"));
        pen_printf(pen, STYLE_DIM, "  %s", buffer_text(&text));
        buffer_free(&text);
    }
}

static void draw_line(const struct code *code, size_t index, bool has_focus)
{
    const bool is_cursor =
        index == code->list.cursor && (has_focus || code->home != SIZE_MAX || !code->is_at_home);
    const struct pattern *sought = &code->workspace->sought;
    const enum style style =
        has_focus && sought->text && pattern_matches(sought, text_of(code, index)) ? STYLE_MATCH
        : is_cursor || index == code->home                                         ? STYLE_STRONG
                                                                                   : STYLE_PLAIN;
    const uint64_t cost = costs_of(code)[index];
    struct pen pen = pen_at(code->list.area, (int)(index - code->list.top),
                            is_cursor && has_focus ? STYLE_CURSOR : STYLE_PLAIN);
    char percent[FORMAT_SIZE];
    pen_field(&pen, draw_heat(cost, total_of(code)),
              cost ? format_percent(percent, cost, total_of(code))
              : code->is_assembly || code->text->has_costs ? ""
                                                           : "..",
              -PERCENT_WIDTH - 1, CUT_END);
    const enum style margin = is_cursor ? STYLE_TAB : STYLE_DIM;
    if (code->is_assembly) {
        pen_printf(&pen, margin, " %" PRIx64 "%c",
                   code->assembly.listing.instructions[index].address, is_cursor ? '>' : ' ');
        pen_write(&pen, STYLE_PLAIN, " ");
        draw_instruction(code, &pen, index, style);
        return;
    }
    struct buffer line = { 0 };
    source_expand_tabs(&line, text_of(code, index));
    pen_printf(&pen, margin, " %*zu%c", snprintf(NULL, 0, "%zu", code->list.count), index + 1,
               is_cursor ? '>' : ' ');
    pen_write(&pen, STYLE_PLAIN, " ");
    pen_write(&pen, style, buffer_text(&line));
    buffer_free(&line);
}

static bool add_costs(struct code *code, enum effort effort)
{
    return code->is_assembly ||
           source_add_costs(code->text, code->workspace->profile, code->metric, effort);
}

static bool refine(void *code)
{
    return !add_costs(code, ONE_STEP);
}

void code_draw(struct code *code, struct area *area, bool has_focus)
{
    struct scroller *list = &code->list;
    draw_title(code, area_take_top(area, 1));
    if (!list->count)
        return;
    if (area->height && !add_costs(code, IF_QUICK))
        workspace_put_off(code->workspace, refine, code);
    const size_t lead = (size_t)area->height / (code->place.begins && !code->is_assembly ? 6 : 2);
    if (code->is_at_home || !scroller_shows(list, list->cursor))
        list->top = list->cursor > lead ? list->cursor - lead : 0;
    list->area = area_take_top(area, area->height);
    if (has_focus || list->cursor - list->top >= (size_t)list->area.height)
        scroller_fit(list, list->area);
    if (list->top + (size_t)list->area.height > list->count)
        list->top =
            list->count > (size_t)list->area.height ? list->count - (size_t)list->area.height : 0;
    for (size_t i = list->top; scroller_shows(list, i); i++)
        draw_line(code, i, has_focus);
}

static void center(struct code *code)
{
    const size_t half = (size_t)code->list.area.height / 2;
    code->list.top = code->list.cursor > half ? code->list.cursor - half : 0;
}

/* Ranks by cost. From a line that was not reached this way, the next is the hottest of all. */
static void go_to_hot_line(struct code *code, int direction)
{
    add_costs(code, TO_THE_END);
    const uint64_t *costs = costs_of(code);
    uint32_t *order = spread_ranking(costs, (uint32_t)code->list.count);
    size_t count = 0, rank = 0;
    for (; count < code->list.count && costs[order[count]]; count++)
        if (order[count] == code->list.cursor && (!code->is_at_home || !count))
            rank = count + (size_t)direction;
    if (count) {
        rank = rank == SIZE_MAX ? count - 1 : rank % count;
        code->list.cursor = order[rank];
        center(code);
        workspace_say(code->workspace, "Hottest %s %zu of %zu in this %s",
                      code->is_assembly ? "instruction" : "line", rank + 1, count,
                      code->is_assembly ? "function" : "file");
    } else {
        workspace_say(code->workspace, "No line here has any cost");
    }
    free(order);
}

void code_act(struct code *code, enum action action)
{
    struct scroller *list = &code->list;
    if (action == ACT_EDIT && code->text) {
        editor_open(code->workspace, code->text, code->place.path,
                    code->is_assembly ? code->place.line + !code->place.line : list->cursor + 1);
        code->version = 0; /* the file may differ now */
        return;
    }
    if (!list->count || action == ACT_EDIT) {
        workspace_say(code->workspace, "There is no %s here",
                      code->is_assembly && action != ACT_EDIT ? "machine code" : "source");
        return;
    }
    if (action == ACT_NEXT_HOT || action == ACT_PREVIOUS_HOT) {
        go_to_hot_line(code, action == ACT_NEXT_HOT ? 1 : -1);
    } else if (action == ACT_SOURCE_DOWN || action == ACT_SOURCE_UP) {
        const size_t before = list->cursor;
        scroller_move(list, action == ACT_SOURCE_DOWN ? SCROLL_STEP : -SCROLL_STEP);
        list->top = list->top + list->cursor > before ? list->top + list->cursor - before : 0;
    } else {
        scroller_act(list, action);
        scroller_fit(list, list->area);
    }
    code->is_at_home = false;
}

bool code_search(struct code *code, const struct pattern *pattern, int direction)
{
    for (size_t step = 0; step < code->list.count; step++) {
        const size_t index = search_order(code->list.cursor, code->list.count, direction, step);
        if (pattern_matches(pattern, text_of(code, index))) {
            code->list.cursor = index;
            code->is_at_home = false;
            center(code);
            return true;
        }
    }
    return false;
}

void code_bookmark(struct code *code, bool returns)
{
    if (returns)
        code->list.cursor = code->bookmark;
    code->bookmark = code->list.cursor;
}

void code_explain(struct code *code, struct buffer *out, unsigned width)
{
    const struct metric *metric = workspace_metric(code->workspace);
    add_costs(code, TO_THE_END);
    const uint64_t cost = costs_of(code)[code->list.cursor];
    char exact[FORMAT_SIZE], percent[FORMAT_SIZE];
    struct buffer line = { 0 };
    source_expand_tabs(&line, text_of(code, code->list.cursor));
    char *text = memory_printf(
        "%s of the total %s, or exactly %s %s, arose %s, by whatever path it was reached.",
        format_percent(percent, cost, total_of(code)), metric->name,
        format_exact(exact, metric, cost), metric->unit,
        code->is_assembly ? "at this instruction, without what it calls"
                          : "on this line and in the calls that it makes");
    report_paragraph(out, "", buffer_text(&line), width);
    buffer_printf(out, "\n");
    report_paragraph(out, "", text, width);
    if (code->is_assembly)
        report_paragraph(out, "", "A sample often lands just after the instruction that was slow.",
                         width);
    buffer_free(&line);
    free(text);
}

void code_describe(const struct code *code, struct request *request)
{
    request->type = view_type_named(code->is_assembly ? "assembly" : "source");
    if (code->metric)
        request_set(request, ASK_METRIC, "%s", workspace_metric(code->workspace)->name);
    request_function(request, code->workspace->profile, code->place.function, code->metric);
}
