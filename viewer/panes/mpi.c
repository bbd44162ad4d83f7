/* The MPI pane: call sites, ranks, the traffic between them, and who waited for whom. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/mpi/views.h"
#include "viewer/pane.h"
#include "viewer/panes/heat_map.h"
#include "viewer/panes/mpi_details.h"
#include "viewer/panes/sheet.h"

enum { SITES, RANKS, PAIRS, WAITS, KINDS };

static const struct page_kind {
    const char *view, *enter;
    void (*draw_details)(struct view *view, const struct row *row, struct area *area);
} kinds[KINDS] = {
    [SITES] = { "mpi-sites", "call path", mpi_draw_site },
    [RANKS] = { "mpi-ranks", .enter = "its sites" },
    [PAIRS] = { "mpi-pair", .enter = "call path" },
    [WAITS] = { "mpi-waits", "the late rank", mpi_draw_wait },
};

struct mpi_pane {
    struct workspace *workspace;
    size_t current;
    struct area tabs;
    struct sheet sheets[KINDS];
    struct heat_map map;
    bool shows_block; /* the sites of a cell, in place of the map */
    struct pair_block block;
    bool follows_wait; /* the next subject is a wait's cause */
};

static const char *const names[KINDS] = { "sites", "ranks", "pairs", "waits" };

static bool has_data(struct workspace *workspace)
{
    return mpi_job_of(workspace->original)->spans.row_count;
}

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    (void)type;
    struct mpi_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = workspace;
    return pane;
}

static void destroy(void *opaque)
{
    struct mpi_pane *pane = opaque;
    for (size_t i = 0; i < KINDS; i++)
        sheet_free(&pane->sheets[i]);
    heat_map_free(&pane->map);
    free(pane);
}

/* NULL while the map is shown. */
static struct sheet *sheet_of(struct mpi_pane *pane)
{
    if (pane->current == PAIRS && !pane->shows_block)
        return NULL;
    struct sheet *sheet = &pane->sheets[pane->current];
    sheet_show(sheet, pane->workspace, kinds[pane->current].view,
               (struct view_options){ .pairs = pane->current == PAIRS ? pane->block
                                                                      : (struct pair_block){ 0 } });
    return sheet;
}

static void draw_sheet(struct mpi_pane *pane, struct sheet *sheet, struct area area)
{
    const struct page_kind *kind = &kinds[pane->current];
    sheet_hint(sheet, mpi_pane.key, names[(pane->current + 1) % KINDS], kind->enter);
    if (pane->current == PAIRS) {
        struct buffer name = { 0 };
        struct pen pen = pen_at(area_take_top(&area, 1), 0, STYLE_PLAIN);
        heat_map_name(&name, &pane->block);
        pen_printf(&pen, STYLE_STRONG, " the calls for messages from %s", buffer_text(&name));
        pen_write(&pen, STYLE_WARM, "  the map (Esc)");
        buffer_free(&name);
    }
    sheet_draw_source(sheet, &area);
    if (kind->draw_details && sheet_row(sheet) && !sheet->shows_source)
        kind->draw_details(sheet->view, sheet_row(sheet), &area);
    sheet_draw(sheet, &pane->tabs, area);
}

static void draw(void *opaque, struct area area)
{
    struct mpi_pane *pane = opaque;
    struct sheet *sheet = sheet_of(pane);
    pane->follows_wait = false;
    pane->tabs = area_take_top(&area, 1);
    if (sheet) {
        draw_sheet(pane, sheet, area);
    } else {
        workspace_hint(pane->workspace, "M\twaits\tEnter\tzoom, sites\t-\tout\tb\tquantity\t"
                                        "H\thottest\tx\texplain\tc\tsites\t/\tfrom:to\tw\twrite");
        heat_map_draw(&pane->map, pane->workspace, area);
    }
    pane_draw_kinds(pane->tabs, names, KINDS, pane->current, -1);
}

static void act_on_map(struct mpi_pane *pane, enum action action)
{
    const bool is_done = heat_map_act(&pane->map, action);
    if (pane->map.pair_count && (action == ACT_CALL_SITE || (action == ACT_ENTER && !is_done))) {
        pane->block = heat_map_block(&pane->map);
        pane->shows_block = true;
    } else if (action == ACT_BACK && !is_done) {
        workspace_go_back(pane->workspace);
    }
}

/* The selected threads give way, but not the time. */
static void select_rank(struct mpi_pane *pane, struct sheet *sheet)
{
    struct buffer time = { 0 };
    char *rank = memory_printf("%" PRIu64, view_cell(sheet->view, sheet_row(sheet), 0).number);
    lens_list(&pane->workspace->lens, SET_TIME, &time);
    if (workspace_select(pane->workspace, rank, "", buffer_text(&time)))
        pane->current = SITES;
    buffer_free(&time);
    free(rank);
}

static void act(void *opaque, enum action action)
{
    struct mpi_pane *pane = opaque;
    struct sheet *sheet = sheet_of(pane);
    if (action == ACT_NEXT_KIND) {
        pane->current = (pane->current + 1) % KINDS;
        pane->shows_block = false;
    } else if (!sheet) {
        act_on_map(pane, action);
    } else if (action == ACT_BACK && pane->current == PAIRS) {
        pane->shows_block = false;
    } else if (action != ACT_ENTER || !sheet_row(sheet)) {
        sheet_act(sheet, action);
    } else if (pane->current == RANKS) {
        select_rank(pane, sheet);
    } else {
        pane->follows_wait = pane->current == WAITS;
        workspace_go(pane->workspace, pane->follows_wait ? &timeline_pane : &top_down_pane, true);
    }
}

static void click(void *opaque, struct mouse mouse)
{
    struct mpi_pane *pane = opaque;
    if (pane_click_kinds(pane->tabs, names, KINDS, &pane->current, mouse))
        pane->shows_block = false;
    else if (sheet_of(pane))
        sheet_click(sheet_of(pane), mouse);
    else
        heat_map_click(&pane->map, mouse);
}

static void abandon(void *opaque)
{
    struct mpi_pane *pane = opaque;
    for (size_t i = 0; i < KINDS; i++) /* a jump may have tried another */
        pane->sheets[i].is_spoilt = true;
    pane->map.version = 0;
}

static bool search(void *opaque, const struct pattern *pattern, int direction)
{
    struct mpi_pane *pane = opaque;
    return sheet_of(pane) ? sheet_search(sheet_of(pane), pattern, direction)
                          : heat_map_search(&pane->map, pattern);
}

static void bookmark(void *opaque, bool returns)
{
    struct mpi_pane *pane = opaque;
    if (sheet_of(pane))
        sheet_bookmark(sheet_of(pane), returns);
    else
        heat_map_bookmark(&pane->map, returns);
}

static struct subject subject(void *opaque)
{
    struct mpi_pane *pane = opaque;
    struct sheet *sheet = sheet_of(pane);
    return !sheet               ? (struct subject){ 0 }
           : pane->follows_wait ? mpi_wait_cause(sheet->view, sheet_row(sheet))
                                : sheet_subject(sheet);
}

/* Code leads to the costliest site within it. */
static bool show(void *opaque, const struct subject *wanted)
{
    struct mpi_pane *pane = opaque;
    const size_t before = pane->current;
    struct subject code = *wanted;
    code.thread_plus_one = 0;
    code.is_only_there = false;
    pane->current = !wanted->scope ? RANKS : before == WAITS && wanted->has_time ? WAITS : SITES;
    if (!has_data(pane->workspace) || sheet_find(sheet_of(pane), wanted->scope ? &code : wanted))
        return true;
    pane->current = before;
    return false;
}

static void explain(void *opaque, struct buffer *out, unsigned width)
{
    struct mpi_pane *pane = opaque;
    if (sheet_of(pane))
        sheet_explain(sheet_of(pane), out, width);
    else
        heat_map_explain(&pane->map, out, width);
}

static void describe(void *opaque, struct request *request, struct lens *lens)
{
    (void)lens;
    const struct sheet *sheet = sheet_of(opaque);
    if (sheet)
        request_view(request, sheet->view, sheet->view->root);
    else
        request->type = &mpi_pairs_view;
}

const struct pane_type mpi_pane = {
    .title = "MPI",
    .short_title = "MPI",
    .keys = KEYS_MPI,
    .key = 'M',
    .has_data = has_data,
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
