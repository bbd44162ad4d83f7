/* The pane with the lists of loops, functions, lines and modules. */
#include "common/memory.h"
#include "viewer/panes/profile.h"

static const char *const kinds[] = { "loops", "functions", "lines", "modules" };

static size_t kind_of(const struct profile_pane *pane)
{
    size_t kind = 0;
    while (kind + 1 < LENGTH(kinds) && pane->type != view_type_named(kinds[kind]))
        kind++;
    return kind;
}

static void choose(struct profile_pane *pane, size_t kind)
{
    pane->type = view_type_named(kinds[kind % LENGTH(kinds)]);
    pane->next_kind = kinds[(kind + 1) % LENGTH(kinds)];
    profile_pane_update(pane);
}

/* Without structure there are no loops, and functions are the next best. */
static void *create(const struct pane_type *type, struct workspace *workspace)
{
    struct profile_pane *pane = profile_pane_create(type, workspace);
    choose(pane, 0);
    if (pane->tree.list.count == 1)
        choose(pane, 1);
    return pane;
}

static void draw(void *opaque, struct area area)
{
    struct profile_pane *pane = opaque;
    pane->kinds = area_take_top(&area, 1);
    pane_draw_kinds(pane->kinds, kinds, LENGTH(kinds), kind_of(pane), -1);
    profile_pane_draw(pane, area);
}

static void act(void *opaque, enum action action)
{
    if (action == ACT_NEXT_KIND)
        choose(opaque, kind_of(opaque) + 1);
    else
        profile_pane_act(opaque, action);
}

static void click(void *opaque, struct mouse mouse)
{
    struct profile_pane *pane = opaque;
    size_t kind = kind_of(pane);
    if (pane_click_kinds(pane->kinds, kinds, LENGTH(kinds), &kind, mouse))
        choose(pane, kind);
    else
        profile_pane_click(pane, mouse);
}

static bool show(void *opaque, const struct subject *subject)
{
    if (subject->scope && !profile_pane_show(opaque, subject))
        choose(opaque, 1);
    return profile_pane_show(opaque, subject);
}

const struct pane_type lists_pane = {
    .title = "lists",
    .short_title = "lists",
    .key = '5',
    .compares = true,
    PROFILE_PANE_COMMON,
    .create = create,
    .draw = draw,
    .act = act,
    .click = click,
    .show = show,
};
