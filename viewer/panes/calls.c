/* The butterfly pane: one function, with its callers above and its callees below. */
#include <string.h>

#include "db/query/subject.h"
#include "viewer/panes/profile.h"

/* The first row of a group, or 0. */
static size_t find_group(const struct tree *tree, uint32_t group)
{
    for (size_t i = 1; i < tree->list.count; i++)
        if (tree->rows[i]->group == group)
            return i;
    return 0;
}

static bool center_on(struct profile_pane *pane, uint32_t function)
{
    pane->function = function;
    profile_pane_update(pane);
    pane->tree.list.cursor = find_group(&pane->tree, BUTTERFLY_FUNCTION);
    pane->tree.history_count = 0;
    return pane->tree.list.cursor > 0;
}

static void walk_to(struct profile_pane *pane, size_t index)
{
    const uint32_t function = subject_of_row(pane->tree.view, pane->tree.rows[index]).function;
    if (pane->trail_count == TREE_HISTORY)
        memmove(pane->trail, pane->trail + 1, --pane->trail_count * sizeof *pane->trail);
    if (function != pane->function)
        pane->trail[pane->trail_count++] = pane->function;
    center_on(pane, function);
}

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    struct profile_pane *pane = profile_pane_create(type, workspace);
    pane->type = view_type_named("butterfly");
    return pane;
}

/* Without a function to show, it takes the one with the most cost of its own. */
static void draw(void *opaque, struct area area)
{
    struct profile_pane *pane = opaque;
    if (pane->function)
        profile_pane_update(pane);
    if (!pane->function || pane->tree.list.count == 1)
        center_on(pane,
                  subject_hottest_function(pane->workspace->profile, pane->workspace->metric));
    profile_pane_draw(pane, area);
}

static void step(struct profile_pane *pane, uint32_t group)
{
    const struct tree *tree = &pane->tree;
    const size_t index = tree->list.cursor && tree_row(tree)->group == group
                             ? tree->list.cursor
                             : find_group(tree, group);
    if (index)
        walk_to(pane, index);
    else
        workspace_say(pane->workspace, "It has no %s",
                      group == BUTTERFLY_CALLER ? "callers" : "callees");
}

static void act(void *opaque, enum action action)
{
    struct profile_pane *pane = opaque;
    if (pane->below.has_focus) {
        profile_pane_act(pane, action);
        return;
    }
    if (action == ACT_LEFT || action == ACT_RIGHT || action == ACT_HOT_PATH)
        step(pane, action == ACT_LEFT ? BUTTERFLY_CALLER : BUTTERFLY_CALLEE);
    else if (action == ACT_TOGGLE && pane->tree.list.cursor)
        walk_to(pane, pane->tree.list.cursor);
    else if (action == ACT_BACK && pane->trail_count)
        center_on(pane, pane->trail[--pane->trail_count]);
    else if (action != ACT_TOGGLE)
        profile_pane_act(pane, action);
}

static void click(void *opaque, struct mouse mouse)
{
    if (profile_pane_point(opaque, mouse))
        act(opaque, ACT_TOGGLE);
}

static bool show(void *opaque, const struct subject *subject)
{
    struct profile_pane *pane = opaque;
    pane->trail_count = 0;
    return subject->function && center_on(pane, subject->function);
}

const struct pane_type calls_pane = {
    .title = "calls",
    .short_title = "calls",
    .key = '7',
    .follows_cursor = true,
    .compares = true,
    PROFILE_PANE_COMMON,
    .create = create,
    .draw = draw,
    .act = act,
    .click = click,
    .show = show,
};
