/* The flame graph, hanging from its root: a box is as wide as its cost, above what it calls. */
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/call_tree.h"
#include "db/query/format.h"
#include "db/query/subject.h"
#include "db/report/report.h"
#include "viewer/pane.h"

struct flame_pane {
    struct workspace *workspace;
    unsigned version;
    uint32_t metric;
    struct call_tree tree;
    uint64_t *starts; /* by node: the cost to its left */
    uint32_t top, cursor, bookmark;
    uint32_t history[64]; /* earlier tops */
    size_t history_count;
    struct scroller depths;
};

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    (void)type;
    struct flame_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = workspace;
    return pane;
}

static void destroy(void *opaque)
{
    struct flame_pane *pane = opaque;
    call_tree_free(&pane->tree);
    free(pane->starts);
    free(pane);
}

static bool is_below(const struct call_tree *tree, uint32_t node, uint32_t top)
{
    return node - top < tree->nodes[top].size;
}

static void follow_hot_path(struct flame_pane *pane)
{
    pane->cursor =
        call_tree_hot_path(&pane->tree, pane->cursor, lens_hot_share(&pane->workspace->lens));
}

static void load(struct flame_pane *pane)
{
    struct workspace *workspace = pane->workspace;
    struct call_tree old = pane->tree, *tree = &pane->tree;
    call_tree_create(tree, workspace->profile, workspace->metric, true);
    pane->starts = memory_resize(pane->starts, tree->count, sizeof *pane->starts);
    pane->starts[0] = 0;
    for (uint32_t node = 0; node < tree->count; node++) {
        uint64_t start = pane->starts[node];
        for (uint32_t child = node + 1; is_below(tree, child, node);
             child += tree->nodes[child].size) {
            pane->starts[child] = start;
            start += tree->nodes[child].inclusive;
        }
    }
    pane->top = old.count ? call_tree_twin(tree, &old, pane->top)
                          : tree->node_of[profile_main_context(workspace->profile)];
    pane->cursor = old.count ? call_tree_twin(tree, &old, pane->cursor) : pane->top;
    if (!old.count)
        follow_hot_path(pane);
    if (!tree->nodes[pane->top].inclusive)
        pane->top = pane->cursor = 0;
    pane->history_count = 0;
    pane->version = workspace->version;
    pane->metric = workspace->metric;
    call_tree_free(&old);
}

static int column_of(const struct flame_pane *pane, uint64_t cost)
{
    const uint64_t whole = pane->tree.nodes[pane->top].inclusive;
    const __uint128_t scaled =
        (__uint128_t)(cost - pane->starts[pane->top]) * (unsigned)pane->depths.area.width;
    return whole ? (int)((scaled + whole / 2) / whole) : 0;
}

static struct area box_of(const struct flame_pane *pane, uint32_t node)
{
    const struct area *area = &pane->depths.area;
    const struct call_node *nodes = pane->tree.nodes;
    const int left = column_of(pane, pane->starts[node]);
    const size_t row = nodes[node].depth - nodes[pane->top].depth;
    return (struct area){ area->y + (int)(row - pane->depths.top), area->x + left,
                          scroller_shows(&pane->depths, row),
                          column_of(pane, pane->starts[node] + nodes[node].inclusive) - left };
}

/* The next node after `node` that is wide enough to be seen; 0 after the last. */
static uint32_t next_visible(const struct flame_pane *pane, uint32_t node)
{
    for (node++; is_below(&pane->tree, node, pane->top); node += pane->tree.nodes[node].size)
        if (box_of(pane, node).width)
            return node;
    return 0;
}

static void draw_box(const struct flame_pane *pane, uint32_t node)
{
    const struct pattern *sought = &pane->workspace->sought;
    const char *name = pane->tree.nodes[node].name;
    struct area box = box_of(pane, node);
    if (node == pane->cursor && !box.width && pane->depths.area.width)
        box =
            (struct area){ box.y, box.x - (box.x == pane->depths.area.x + pane->depths.area.width),
                           box.height, 1 };
    struct pen pen = pen_at(box, 0, STYLE_PLAIN);
    pen_box(&pen,
            node == pane->cursor            ? STYLE_CURSOR
            : !sought->text                 ? STYLE_SWATCH + draw_swatch_of(name)
            : pattern_matches(sought, name) ? STYLE_NOTICE
                                            : STYLE_DIM,
            name, box.width);
    struct pen mark = pen_at(box, node == pane->cursor ? 0 : -1, STYLE_PLAIN);
    pen_write(&mark, STYLE_CURSOR, ">");
}

static void draw_caption(const struct flame_pane *pane, struct area area)
{
    const struct call_node *node = &pane->tree.nodes[pane->cursor];
    const struct metric *metric = workspace_metric(pane->workspace);
    const uint64_t total = pane->tree.nodes[0].inclusive;
    char amount[FORMAT_SIZE], percent[FORMAT_SIZE];
    struct pen pen = pen_at(area, 0, STYLE_BAR), name = pen_at(area, 1, STYLE_PLAIN);
    pen_printf(&pen, STYLE_STRONG, " %s %s", format_amount(amount, metric, node->inclusive),
               format_percent(percent, node->inclusive, total));
    pen_printf(&pen, STYLE_PLAIN, " of %s, of which %s its own", metric->name,
               format_amount(amount, metric, node->own));
    if (pane->top)
        pen_printf(&pen, STYLE_STRONG, "   zoomed to %s (Z)",
                   format_percent(percent, pane->tree.nodes[pane->top].inclusive, total));
    pen_write(&name, STYLE_PLAIN, " ");
    pen_name(&name, STYLE_STRONG, node->name, 0);
}

static void draw(void *opaque, struct area area)
{
    struct flame_pane *pane = opaque;
    if (pane->version != pane->workspace->version || pane->metric != pane->workspace->metric)
        load(pane);
    const struct call_node *nodes = pane->tree.nodes;
    workspace_hint(
        pane->workspace,
        "Enter\tzoom\tH\thot path\t/\tsearch\tx\texplain\to\topen in\tm\tmetric\tw\twrite");
    while (!is_below(&pane->tree, pane->cursor, pane->top))
        pane->top = nodes[pane->top].parent;
    draw_caption(pane, area_take_bottom(&area, 2));
    pane->depths.area = area;
    pane->depths.cursor = nodes[pane->cursor].depth - nodes[pane->top].depth;
    pane->depths.count = pane->depths.cursor + 1;
    for (uint32_t node = pane->top; (node = next_visible(pane, node));)
        if (nodes[node].depth - nodes[pane->top].depth >= pane->depths.count)
            pane->depths.count = nodes[node].depth - nodes[pane->top].depth + 1;
    scroller_fit(&pane->depths, area);
    draw_box(pane, pane->top);
    for (uint32_t node = pane->top; (node = next_visible(pane, node));)
        draw_box(pane, node);
    draw_box(pane, pane->cursor);
}

/* To the nearest box of the same depth that can be seen. */
static void move_sideways(struct flame_pane *pane, bool to_right)
{
    const uint32_t from = pane->cursor;
    for (uint32_t node = pane->top; (node = next_visible(pane, node));)
        if (pane->tree.nodes[node].depth == pane->tree.nodes[from].depth &&
            (to_right ? node > from && pane->cursor == from : node < from))
            pane->cursor = node;
}

static void zoom(struct flame_pane *pane, uint32_t top)
{
    if (top != pane->top && pane->history_count < LENGTH(pane->history))
        pane->history[pane->history_count++] = pane->top;
    pane->top = top;
}

static void move_down(struct flame_pane *pane, long rows)
{
    for (; rows > 0; rows--)
        pane->cursor = call_tree_hottest_child(&pane->tree, pane->cursor);
    for (; rows < 0; rows++)
        pane->cursor = pane->tree.nodes[pane->cursor].parent;
}

static void act(void *opaque, enum action action)
{
    struct flame_pane *pane = opaque;
    if (action == ACT_LEFT || action == ACT_RIGHT)
        move_sideways(pane, action == ACT_RIGHT);
    else if (action == ACT_HOT_PATH)
        follow_hot_path(pane);
    else if (action == ACT_ZOOM_IN)
        zoom(pane, pane->cursor);
    else if (action == ACT_ZOOM_OUT || action == ACT_WHOLE_RUN)
        zoom(pane, action == ACT_ZOOM_OUT ? pane->tree.nodes[pane->top].parent : 0);
    else if (action == ACT_FIRST)
        pane->cursor = pane->top;
    else if (action == ACT_BACK && pane->history_count)
        pane->top = pane->history[--pane->history_count];
    else if (action == ACT_BACK && !workspace_go_back(pane->workspace))
        pane->top = 0;
    else
        move_down(pane, action_rows(action, pane->depths.area.height, (long)pane->depths.count));
}

static void click(void *opaque, struct mouse mouse)
{
    struct flame_pane *pane = opaque;
    uint32_t node = pane->top;
    if (mouse.action >= MOUSE_WHEEL_UP)
        move_down(pane, mouse.action == MOUSE_WHEEL_UP ? -1 : 1);
    while (mouse.action == MOUSE_PRESS) {
        if (area_holds(box_of(pane, node), mouse.y, mouse.x)) {
            if (node == pane->cursor)
                zoom(pane, node == pane->top ? pane->tree.nodes[node].parent : node);
            pane->cursor = node;
            return;
        }
        if (!(node = next_visible(pane, node)))
            return;
    }
}

static void abandon(void *opaque)
{
    ((struct flame_pane *)opaque)->version = 0;
}

static bool search(void *opaque, const struct pattern *pattern, int direction)
{
    struct flame_pane *pane = opaque;
    const uint32_t count = pane->tree.nodes[pane->top].size;
    for (uint32_t step = 0; step < count; step++) {
        const uint32_t node =
            pane->top + (uint32_t)search_order(pane->cursor - pane->top, count, direction, step);
        if (pane->tree.nodes[node].inclusive &&
            pattern_matches(pattern, pane->tree.nodes[node].name)) {
            pane->cursor = node;
            return true;
        }
    }
    return false;
}

static void bookmark(void *opaque, bool returns)
{
    struct flame_pane *pane = opaque;
    *(returns ? &pane->cursor : &pane->bookmark) = returns ? pane->bookmark : pane->cursor;
}

static struct subject subject(void *opaque)
{
    struct flame_pane *pane = opaque;
    return subject_of_context(
        pane->workspace->profile,
        call_tree_context(&pane->tree, pane->workspace->profile, pane->metric, pane->cursor));
}

static bool show(void *opaque, const struct subject *wanted)
{
    struct flame_pane *pane = opaque;
    const uint32_t context =
        wanted->context
            ? wanted->context
            : subject_costliest_context(pane->workspace->profile, pane->metric, wanted->scope);
    if (!wanted->scope || !pane->tree.nodes[pane->tree.node_of[context]].inclusive)
        return false;
    pane->cursor = pane->tree.node_of[context];
    pane->history_count = 0;
    return true;
}

static void explain(void *opaque, struct buffer *out, unsigned width)
{
    const struct flame_pane *pane = opaque;
    const struct call_node *node = &pane->tree.nodes[pane->cursor];
    const struct metric *metric = workspace_metric(pane->workspace);
    char all[FORMAT_SIZE], own[FORMAT_SIZE], percent[FORMAT_SIZE];
    char *text = memory_printf(
        "Its width is exactly %s %s of %s, or %s of the total: its cost with all that it calls, on "
        "this path. Calls from different lines are merged. %s %s of that is in no box below it. "
        "Boxes are in order of name, not of time.",
        format_exact(all, metric, node->inclusive), metric->unit, metric->name,
        format_percent(percent, node->inclusive, pane->tree.nodes[0].inclusive),
        format_exact(own, metric, node->own), metric->unit);
    explain_name(out, node->name, width);
    report_paragraph(out, "", text, width);
    free(text);
}

static void describe(void *opaque, struct request *request, struct lens *lens)
{
    (void)lens;
    const struct flame_pane *pane = opaque;
    request->type = view_type_named("flame");
    if (pane->top)
        request_set(request, ASK_ZOOM, "@%u",
                    (unsigned)call_tree_context(&pane->tree, pane->workspace->profile, pane->metric,
                                                pane->top));
    if (pane->metric)
        request_set(request, ASK_METRIC, "%s", workspace_metric(pane->workspace)->name);
}

const struct pane_type flame_pane = {
    .title = "flame",
    .short_title = "flame",
    .key = '8',
    .keys = KEYS_FLAME,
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
