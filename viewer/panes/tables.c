/* The pane that shows any table: threads, clusters, those that a source declared, and tracks. */
#include <stdlib.h>

#include "common/memory.h"
#include "viewer/pane.h"
#include "viewer/panes/sheet.h"

enum { THREADS, CLUSTERS, FIRST_DECLARED };

struct tables_pane {
    struct workspace *workspace;
    const char **names;
    struct string_table texts;
    size_t count, declared_count, current;
    struct area kinds;
    struct sheet sheet;
};

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    (void)type;
    struct tables_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = workspace;
    while (view_table_name(workspace->original, (uint32_t)pane->declared_count))
        pane->declared_count++;
    pane->names = memory_new(FIRST_DECLARED + pane->declared_count + 1, sizeof *pane->names);
    pane->names[pane->count++] = "threads";
    pane->names[pane->count++] = "clusters";
    for (uint32_t i = 0; i < pane->declared_count; i++)
        pane->names[pane->count++] =
            string_table_keep(&pane->texts, view_table_name(workspace->original, i));
    if (view_has_tracks(workspace->original))
        pane->names[pane->count++] = "tracks";
    return pane;
}

static struct sheet *sheet_of(void *pane)
{
    return &((struct tables_pane *)pane)->sheet;
}

static void destroy(void *opaque)
{
    struct tables_pane *pane = opaque;
    sheet_free(&pane->sheet);
    free(pane->names);
    string_table_free(&pane->texts);
    free(pane);
}

static void load(struct tables_pane *pane)
{
    const size_t table = pane->current - FIRST_DECLARED;
    sheet_show(&pane->sheet, pane->workspace,
               table < pane->declared_count ? "table" : pane->names[pane->current],
               (struct view_options){ .table = (uint32_t)table });
}

static void draw(void *opaque, struct area area)
{
    struct tables_pane *pane = opaque;
    load(pane);
    sheet_hint(&pane->sheet, tables_pane.key, pane->names[(pane->current + 1) % pane->count], NULL);
    sheet_draw_source(&pane->sheet, &area);
    pane->kinds = area_take_top(&area, 1);
    sheet_draw(&pane->sheet, &pane->kinds, area);
    pane_draw_kinds(pane->kinds, pane->names, pane->count, pane->current, -1);
}

static void act(void *opaque, enum action action)
{
    struct tables_pane *pane = opaque;
    if (action == ACT_NEXT_KIND)
        pane->current = (pane->current + 1) % pane->count;
    else
        sheet_act(&pane->sheet, action);
}

static void click(void *opaque, struct mouse mouse)
{
    struct tables_pane *pane = opaque;
    if (!pane_click_kinds(pane->kinds, pane->names, pane->count, &pane->current, mouse))
        sheet_click(&pane->sheet, mouse);
}

static void abandon(void *pane)
{
    sheet_of(pane)->is_spoilt = true;
}

static bool search(void *pane, const struct pattern *pattern, int direction)
{
    return sheet_search(sheet_of(pane), pattern, direction);
}

static void bookmark(void *pane, bool returns)
{
    sheet_bookmark(sheet_of(pane), returns);
}

static struct subject subject(void *pane)
{
    return sheet_subject(sheet_of(pane));
}

/* Events come before threads, which match anything that has a thread. */
static bool show(void *opaque, const struct subject *wanted)
{
    struct tables_pane *pane = opaque;
    const size_t before = pane->current;
    for (size_t i = 0; i <= pane->declared_count; i++) {
        pane->current = i < pane->declared_count ? FIRST_DECLARED + i : THREADS;
        load(pane);
        if (sheet_find(&pane->sheet, wanted))
            return true;
    }
    pane->current = before;
    return false;
}

static void explain(void *pane, struct buffer *out, unsigned width)
{
    sheet_explain(sheet_of(pane), out, width);
}

static void describe(void *pane, struct request *request, struct lens *lens)
{
    (void)lens;
    request_view(request, sheet_of(pane)->view, sheet_of(pane)->view->root);
}

const struct pane_type tables_pane = {
    .title = "tables",
    .short_title = "tables",
    .key = '9',
    .keys = KEYS_TABLE,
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
