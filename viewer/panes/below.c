#include "viewer/panes/below.h"

#include <string.h>

#include "db/query/format.h"
#include "db/query/subject.h"
#include "db/report/report.h"
#include "viewer/page.h"
#include "viewer/pane.h"

enum { HEIGHT_FOR_NAME = 3, HEIGHT_LEFT_ABOVE = 3 };

static struct code_place place_of(const struct below *below, struct view *view,
                                  const struct row *row)
{
    const struct label label = view_label(view, row);
    const struct subject subject = subject_of_row(view, row);
    /* Below a function in bottom-up, a row is about the call that it makes. */
    const bool is_call_asked = below->shows_call != view->type->shows_callers,
               lacks_text = !*label.file && !below->code.is_assembly,
               at_call = label.call_line && (is_call_asked || lacks_text);
    const char *path = at_call ? label.call_file : label.file;
    return (struct code_place){
        .scope = subject.scope,
        .function = at_call && !view->type->shows_callers
                        ? subject_of_row(view, row->parent).function
                        : subject.function,
        .file = at_call ? label.call_file_number : label.file_number,
        .line = at_call ? label.call_line : label.line,
        .begins = !at_call && row->kind != KIND_LINE,
        .path = *path ? path : label.module,
        .remark = !label.call_line ? "% of all, with calls "
                  : lacks_text     ? "the call  % of all, with calls "
                  : at_call        ? "the call (c)  % of all, with calls "
                                   : "the function (c)  % of all, with calls ",
    };
}

/* In place of the text: the row's name, and why there is no text. */
static void draw_absence(const struct code *code, struct area area, struct view *view,
                         const struct row *row)
{
    const struct label label = view_label(view, row);
    const char *path = code->place.path;
    struct buffer text = { 0 }, reason = { 0 };
    if (code->is_assembly)
        buffer_printf(&reason, "No machine code: %s%s.", code->assembly.failure.text,
                      code->assembly.lacks_binary ? " (P)" : "");
    else if (path != label.module && *path != '[') /* HPCToolkit writes [MODULE] for no file */
        buffer_printf(&reason, "The database has no copy of this file; P says where it is now.");
    else if (*label.module && row->kind != KIND_MODULE)
        buffer_printf(&reason, "%s has no line information here; compile it with -g.",
                      label.module);
    const unsigned width = area.width > 2 ? (unsigned)area.width - 2 : 1;
    struct buffer name = { 0 };
    const int rows = area.height - (int)(reason.size / width) - 2; /* one to spare for wrapping */
    format_name(&name, label.name, rows > 1 ? (size_t)rows * width * 3 / 4 : width);
    report_paragraph(&text, "", buffer_text(&name), width);
    buffer_free(&name);
    report_paragraph(&text, "", buffer_text(&reason), width);
    page_draw(&(struct page){ 0 }, area, buffer_text(&text));
    buffer_free(&text);
    buffer_free(&reason);
}

/* Without any source it has only the row's full name to show. */
static int height_of(const struct below *below, int height)
{
    if (below->has_focus)
        return height < PANE_HEIGHT_FOR_DETAILS ? height : height - HEIGHT_LEFT_ABOVE;
    if (workspace_is(below->workspace, SET_BELOW, "nothing") || height < PANE_HEIGHT_FOR_DETAILS)
        return 0;
    return below->is_plot || below->code.is_assembly || below->code.has_had_text ||
                   source_any(below->workspace->profile)
               ? height * 2 / 5
               : HEIGHT_FOR_NAME;
}

void below_draw(struct below *below, struct area *area, struct view *view, const struct row *row)
{
    struct workspace *workspace = below->workspace;
    const struct code_place place = place_of(below, view, row);
    below->is_plot = workspace_is(workspace, SET_BELOW, "plot");
    below->has_focus &= !workspace_is(workspace, SET_BELOW, "nothing");
    code_visit(&below->code, workspace, &place, workspace_is(workspace, SET_BELOW, "assembly"));
    struct area own = below->area = area_take_bottom(area, height_of(below, area->height));
    if (below->has_focus)
        workspace_hint(
            workspace, "%s",
            below->is_plot
                ? "Esc\tback\th l\tmove\tEnter\tselect\tp\tnext plot\tw\twrite"
                : "Esc\tback\t]\thottest\t/\tsearch\te\tedit\ta\tmachine code\tx\texplain");
    if (!own.height)
        return;
    if (below->is_plot) {
        plot_draw(&below->plot, own, view, row, below->has_focus);
        return;
    }
    code_draw(&below->code, &own, below->has_focus);
    draw_absence(&below->code, own, view, row);
}

static void toggle(struct below *below, const char *what, const char *otherwise)
{
    workspace_set(below->workspace, SET_BELOW,
                  workspace_is(below->workspace, SET_BELOW, what) ? otherwise : what);
}

static void next_plot(struct below *below)
{
    const bool is_last = below->is_plot && below->plot.kind == PLOT_HISTOGRAM;
    below->plot.kind = below->is_plot && !is_last ? below->plot.kind + 1 : PLOT_IN_ORDER;
    workspace_set(below->workspace, SET_BELOW, is_last && !below->has_focus ? "source" : "plot");
}

static bool act_in_focus(struct below *below, enum action action)
{
    if (action == ACT_BACK)
        below->has_focus = false;
    else if (action != ACT_TOGGLE && (action < ACT_UP || action > ACT_LAST))
        return false;
    else if (below->is_plot)
        plot_act(&below->plot, below->workspace, action);
    else
        code_act(&below->code, action);
    below->has_focus &=
        !below->is_plot || action != ACT_TOGGLE || below->plot.kind == PLOT_HISTOGRAM;
    return true;
}

bool below_act(struct below *below, enum action action)
{
    const bool is_hidden = workspace_is(below->workspace, SET_BELOW, "nothing");
    switch (action) {
    case ACT_SOURCE:
        toggle(below, "source", "nothing");
        return true;
    case ACT_ASSEMBLY:
        toggle(below, "assembly", "source");
        return true;
    case ACT_PLOT:
        next_plot(below);
        return true;
    case ACT_FOCUS:
        below->has_focus = !below->has_focus;
        if (is_hidden)
            toggle(below, "source", "source");
        return true;
    case ACT_CALL_SITE:
        below->shows_call = !below->shows_call;
        return true;
    case ACT_SOURCE_DOWN:
    case ACT_SOURCE_UP:
    case ACT_NEXT_HOT:
    case ACT_PREVIOUS_HOT:
    case ACT_EDIT:
        if (action != ACT_EDIT && (is_hidden || below->is_plot))
            toggle(below, "source", "source");
        code_act(&below->code, action);
        return true;
    default:
        return below->has_focus && act_in_focus(below, action);
    }
}

bool below_click(struct below *below, struct mouse mouse)
{
    if (!area_holds(below->area, mouse.y, mouse.x)) {
        below->has_focus &= mouse.action != MOUSE_PRESS;
        return false;
    }
    if (below->is_plot) {
        plot_click(&below->plot, mouse);
        below->has_focus |= mouse.action == MOUSE_PRESS;
    } else if (mouse.action >= MOUSE_WHEEL_UP) {
        code_act(&below->code, mouse.action == MOUSE_WHEEL_UP ? ACT_SOURCE_UP : ACT_SOURCE_DOWN);
    } else if (scroller_click(&below->code.list, mouse)) {
        below->code.is_at_home = false;
    }
    return true;
}
