/* The top-down, bottom-up, flat and balance panes. */
#include "viewer/panes/profile.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/compare/comparison.h"
#include "db/query/subject.h"
#include "db/report/report.h"

void *profile_pane_create(const struct pane_type *type, struct workspace *workspace)
{
    struct profile_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = pane->below.workspace = workspace;
    pane->type = view_type_named(type->title);
    return pane;
}

void profile_pane_destroy(void *opaque)
{
    struct profile_pane *pane = opaque;
    code_free(&pane->below.code);
    columns_free(&pane->columns);
    tree_free(&pane->tree);
    free(pane);
}

static void place_first_cursor(struct tree *tree)
{
    if (tree->view->type->shows_callers || tree->view->type->shape == SHAPE_LIST) {
        scroller_move(&tree->list, 1);
        return;
    }
    tree_show(tree, view_main_row(tree->view));
    tree_follow_hot_path(tree);
    tree->history_count = 0;
}

/* A formula is found again by its name. */
static struct sort carry_sort(const struct view *old, const struct view *view)
{
    struct sort sort = old->sort;
    if (sort.key != SORT_DERIVED)
        return sort;
    for (sort.index = 0; sort.index < view->derived_count; sort.index++)
        if (strcmp(view->derived[sort.index].name, old->derived[old->sort.index].name) == 0)
            return sort;
    return (struct sort){ .cost = sort.cost };
}

static void reload(struct profile_pane *pane)
{
    struct workspace *workspace = pane->workspace;
    const struct view *old = pane->tree.view;
    const bool is_first =
        !old || old->type != pane->type || (pane->is_spoilt && pane->tree.list.cursor == 0);
    if (old && profile_original(old->profile) != workspace->original) {
        pane->function =
            subject_twin_function(workspace->profile, old->profile, old->options.function);
        pane->trail_count = 0;
    }
    struct view *view = view_create_with(
        pane->type, workspace->profile,
        &(struct view_options){ .lens = &workspace->lens, .function = pane->function });
    struct sort sort = old ? carry_sort(old, view) : view->sort;
    /* In C++ most of a loop's work is inlined, and so no part of its exclusive cost. */
    const bool is_loops = pane->type == view_type_named("loops");
    if (is_loops && (!old || old->type != pane->type) && sort.cost == EXCLUSIVE) {
        sort.key = sort.key == SORT_COST ? SORT_BODY : sort.key;
        sort.index = sort_key_compares(sort.key) ? OF_BODY : sort.index;
    }
    if (!is_loops && sort_is_of_body(sort)) {
        sort.key = sort.key == SORT_BODY ? SORT_COST : sort.key;
        sort.index = 0;
    }
    sort.metric = workspace->metric;
    view_sort(view, sort);
    tree_adopt(&pane->tree, view);
    pane->is_spoilt = false;
    if (is_first)
        place_first_cursor(&pane->tree);
}

static void sort_rows(struct profile_pane *pane, struct sort sort)
{
    view_sort(pane->tree.view, sort);
    pane->workspace->metric = sort.metric;
    tree_show(&pane->tree, tree_row(&pane->tree));
}

void profile_pane_update(struct profile_pane *pane)
{
    const struct view *view = pane->tree.view;
    if (!view || pane->is_spoilt || view->profile != pane->workspace->profile ||
        view->type != pane->type || view->options.function != pane->function)
        reload(pane);
    struct sort sort = pane->tree.view->sort;
    const bool hides_stats =
        !pane->type->has_stats && workspace_is(pane->workspace, SET_STATS, "off");
    if (hides_stats && sort.key >= SORT_MIN && sort.key <= SORT_LOST)
        sort.key = SORT_COST;
    sort.metric = pane->workspace->metric;
    if (sort.key != pane->tree.view->sort.key || sort.metric != pane->tree.view->sort.metric)
        sort_rows(pane, sort);
}

void profile_pane_abandon(void *opaque)
{
    struct profile_pane *pane = opaque;
    struct view *view = pane->tree.view;
    pane->is_spoilt = true;
    pane->below.code.version = 0;
    if (view && pane->columns.view && pane->settled_sort.key != SORT_DERIVED)
        view_sort(view, pane->settled_sort);
}

static void change_sort(struct profile_pane *pane, struct sort sort)
{
    struct buffer words = { 0 };
    sort_rows(pane, sort);
    columns_describe_sort(&pane->columns, &words);
    workspace_say(pane->workspace, "Sorted by %s", buffer_text(&words));
    buffer_free(&words);
}

static bool change_layout(struct profile_pane *pane, enum action action)
{
    struct workspace *workspace = pane->workspace;
    struct sort sort = pane->tree.view->sort;
    sort.ascending = !sort.ascending;
    if (action == ACT_SORT || action == ACT_SORT_BACK)
        change_sort(pane, columns_next_sort(&pane->columns, action == ACT_SORT ? 1 : -1));
    else if (action == ACT_REVERSE)
        change_sort(pane, sort);
    else if (action == ACT_COLUMNS)
        workspace->menu = (struct menu){ &columns_menu, &pane->columns, { 0 } };
    else if (action == ACT_NUMBERS)
        workspace_set(workspace, SET_NUMBERS,
                      !pane->columns.shows_amounts
                          ? "values"
                          : lens_next_value(&workspace->lens, SET_NUMBERS));
    else if (action == ACT_BARS)
        workspace_set(workspace, SET_BARS, pane->columns.shows_bar ? "off" : "on");
    else if (action == ACT_STATS && !pane->type->has_stats)
        workspace_set(workspace, SET_STATS, lens_next_value(&workspace->lens, SET_STATS));
    else
        return false;
    return true;
}

static bool change_zoom(struct profile_pane *pane, enum action action)
{
    struct tree *tree = &pane->tree;
    struct view *view = tree->view;
    size_t count;
    const char *refusal = NULL;
    if (action == ACT_ZOOM_IN) {
        view_children(view, tree_row(tree), &count);
        if (!count)
            refusal = "There is nothing below this row";
        else if (tree_row(tree) != view->top)
            tree_zoom(tree, tree_row(tree), 0);
    } else if (action == ACT_ZOOM_OUT || action == ACT_WHOLE_RUN) {
        refusal = tree_zoom_out(tree) ? NULL : "It is not zoomed in";
        while (action == ACT_WHOLE_RUN && tree_zoom_out(tree)) {
        }
    } else if (action == ACT_FLATTEN) {
        if (!tree_zoom(tree, view->top, view->flatten + 1))
            refusal = view->type == view_type_named("flat")
                          ? "There is no level left to take away"
                          : "Only the flat pane (3) can be flattened";
    } else if (action == ACT_UNFLATTEN) {
        refusal = view->flatten && tree_zoom(tree, view->top, view->flatten - 1)
                      ? NULL
                      : "It is not flattened";
    } else {
        return false;
    }
    if (refusal)
        workspace_say(pane->workspace, "%s", refusal);
    return true;
}

static void move(struct profile_pane *pane, enum action action)
{
    struct tree *tree = &pane->tree;
    const struct row *row = tree_row(tree);
    const bool is_expanded = row->is_open && row->has_children;
    switch (action) {
    case ACT_RIGHT:
        is_expanded ? scroller_move(&tree->list, 1) : tree_set_open(tree, true);
        break;
    case ACT_LEFT:
        is_expanded ? tree_set_open(tree, false) : (void)tree_go_up(tree);
        break;
    case ACT_TOGGLE:
        if (pane->type->shape == SHAPE_LIST && subject_of_row(tree->view, row).function)
            workspace_go(pane->workspace, &calls_pane, true);
        else
            tree_set_open(tree, !row->is_open);
        break;
    case ACT_HOT_PATH:
        if (!tree_follow_hot_path(tree))
            workspace_say(pane->workspace,
                          "The hot path ends here: no row below has %s%% of its cost",
                          lens_value(&pane->workspace->lens, SET_HOT_PERCENT));
        break;
    case ACT_OPEN_ALL:
        tree_open_all(tree);
        break;
    case ACT_CLOSE_ALL:
        tree_close_all(tree);
        break;
    case ACT_BACK:
        if (!tree_go_back(tree) && !workspace_go_back(pane->workspace))
            tree_go_up(tree);
        break;
    default:
        scroller_act(&tree->list, action);
    }
}

void profile_pane_act(void *opaque, enum action action)
{
    struct profile_pane *pane = opaque;
    if ((action == ACT_PLOT || action == ACT_STATS || action == ACT_ASSEMBLY) &&
        comparison_of(pane->workspace->profile))
        workspace_say(pane->workspace, ONLY_ONE_RUN);
    else if (!below_act(&pane->below, action) && !change_layout(pane, action) &&
             !change_zoom(pane, action))
        move(pane, action);
}

bool profile_pane_point(struct profile_pane *pane, struct mouse mouse)
{
    struct scroller *list = &pane->tree.list;
    const size_t before = list->cursor;
    if (below_click(&pane->below, mouse))
        return false;
    if (mouse.action >= MOUSE_WHEEL_UP)
        scroller_move(list, mouse.action == MOUSE_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
    else if (mouse.action == MOUSE_PRESS && area_holds(pane->titles, mouse.y, mouse.x))
        change_sort(pane, columns_sort_at(&pane->columns, mouse.x - pane->titles.x));
    return scroller_click(list, mouse) && list->cursor == before;
}

void profile_pane_click(void *opaque, struct mouse mouse)
{
    if (profile_pane_point(opaque, mouse))
        profile_pane_act(opaque, ACT_TOGGLE);
}

bool profile_pane_search(void *opaque, const struct pattern *pattern, int direction)
{
    struct profile_pane *pane = opaque;
    return below_focused_code(&pane->below) ? code_search(&pane->below.code, pattern, direction)
                                            : tree_search(&pane->tree, pattern, direction);
}

void profile_pane_bookmark(void *opaque, bool returns)
{
    struct profile_pane *pane = opaque;
    code_bookmark(&pane->below.code, returns);
    tree_bookmark(&pane->tree, returns);
}

struct subject profile_pane_subject(void *opaque)
{
    struct profile_pane *pane = opaque;
    return subject_of_row(pane->tree.view, tree_row(&pane->tree));
}

bool profile_pane_show(void *opaque, const struct subject *subject)
{
    struct profile_pane *pane = opaque;
    struct view *view = pane->tree.view;
    const struct tree_place before = { tree_row(&pane->tree), view->top, view->flatten };
    view_zoom(view, view->root, 0);
    struct row *row = subject_find(view, subject);
    view_zoom(view, before.top, before.flatten);
    tree_show(&pane->tree, row ? row : before.cursor);
    if (row) {
        pane->tree.history_count = 0;
        pane->below.has_focus = false;
    }
    return row != NULL;
}

void profile_pane_explain(void *opaque, struct buffer *out, unsigned width)
{
    struct profile_pane *pane = opaque;
    if (below_focused_code(&pane->below))
        code_explain(&pane->below.code, out, width);
    else
        explain_row(out, pane->tree.view, tree_row(&pane->tree), width);
}

void profile_pane_describe(void *opaque, struct request *request, struct lens *lens)
{
    (void)lens;
    static const char *const plots[] = { [PLOT_IN_ORDER] = "ordered", "sorted", "histogram" };
    struct profile_pane *pane = opaque;
    struct view *view = pane->tree.view;
    const bool is_plot = pane->below.has_focus && pane->below.is_plot;
    if (below_focused_code(&pane->below)) {
        code_describe(&pane->below.code, request);
        return;
    }
    request_view(request, view, is_plot ? tree_row(&pane->tree) : view->top);
    if (view->type == view_type_named("loops") && comparison_of(view->profile) &&
        view->sort.key != SORT_COST && !sort_is_of_body(view->sort))
        request_set(request, ASK_COST, "%s", cost_name(view->sort.cost));
    if (is_plot) {
        request_set(request, ASK_PLOT, "%s", plots[pane->below.plot.kind]);
        request_set(request, ASK_COST, "%s", cost_name(view->sort.cost));
    } else if (pane->columns.shows_stats && !view->type->has_stats) {
        request_set(request, ASK_STATS, "%s", "");
    }
}

#define PLAIN_PROFILE_PANE(digit, name, short_name, can_compare)                                   \
    {                                                                                              \
        .key = (digit), .title = (name), .short_title = (short_name), .compares = (can_compare),   \
        PROFILE_PANE_COMMON, .create = profile_pane_create, .draw = profile_pane_draw,             \
        .act = profile_pane_act, .click = profile_pane_click, .show = profile_pane_show            \
    }

const struct pane_type top_down_pane = PLAIN_PROFILE_PANE('1', "top-down", "top", true);
const struct pane_type bottom_up_pane = PLAIN_PROFILE_PANE('2', "bottom-up", "bottom", true);
const struct pane_type flat_pane = PLAIN_PROFILE_PANE('3', "flat", "flat", true);
const struct pane_type balance_pane = PLAIN_PROFILE_PANE('6', "balance", "bal", false);
