/* The top-down, bottom-up and flat panes: a tree of costs above the source. */
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/format.h"
#include "viewer/pane.h"
#include "viewer/panes/source.h"
#include "viewer/panes/tree.h"

enum {
    VALUE_WIDTH = AMOUNT_WIDTH + 1 + PERCENT_WIDTH + 1,
    LEAST_NAME_WIDTH = 40,
    LEAST_HEIGHT_FOR_SOURCE = 12,
    SCROLL_MARGIN = 3,
    INDENT = 2,
};

struct profile_pane {
    struct workspace *workspace;
    struct tree tree;
    struct source_pane source;
    size_t top;
    int height;
    uint32_t hidden_levels; /* of indentation, scrolled off to the left */
    uint32_t first_metric, metric_count;
    size_t ratio_count;
    bool shows_amounts; /* beside the percentages; not in a narrow window */
};

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    struct profile_pane *pane = memory_new(1, sizeof *pane);
    pane->workspace = workspace;
    tree_init(&pane->tree, view_create(view_type_named(type->title), workspace->profile));
    if (pane->tree.view->type->shows_callers) {
        tree_move(&pane->tree, 1);
    } else {
        tree_show(&pane->tree, view_main_row(pane->tree.view));
        tree_follow_hot_path(&pane->tree);
        pane->tree.history_count = 0;
    }
    return pane;
}

static void destroy(void *opaque)
{
    struct profile_pane *pane = opaque;
    source_pane_free(&pane->source);
    tree_free(&pane->tree);
    free(pane);
}

static int value_width(const struct profile_pane *pane)
{
    return pane->shows_amounts ? VALUE_WIDTH : PERCENT_WIDTH + 1;
}

/* Shows as many metrics as fit, the sorted one among them. Returns the room left for names. */
static int choose_columns(struct profile_pane *pane, int width)
{
    const struct view *view = pane->tree.view;
    const size_t all = profile_overview(view->profile)->metric_count;
    pane->ratio_count = ratios_fitting(view->ratio_count, width - 2 * VALUE_WIDTH);
    width -= (int)pane->ratio_count * RATIO_WIDTH;
    const int fitting = (width - LEAST_NAME_WIDTH) / (2 * VALUE_WIDTH);
    pane->shows_amounts = width >= 4 * VALUE_WIDTH;
    pane->metric_count = fitting < 1             ? 1
                         : (size_t)fitting < all ? (uint32_t)fitting
                                                 : (uint32_t)all;
    pane->first_metric =
        view->sort.metric < pane->metric_count ? 0 : view->sort.metric + 1 - pane->metric_count;
    return width - 2 * (int)pane->metric_count * value_width(pane) - 1;
}

static void scroll_to_cursor(struct profile_pane *pane, int name_width)
{
    const struct tree *tree = &pane->tree;
    const size_t height = pane->height > 0 ? (size_t)pane->height : 1;
    const size_t margin = height > 3 * SCROLL_MARGIN ? SCROLL_MARGIN : (height - 1) / 3;
    if (tree->cursor + margin >= pane->top + height)
        pane->top = tree->cursor + margin + 1 - height;
    if (tree->cursor < pane->top + margin)
        pane->top = tree->cursor > margin ? tree->cursor - margin : 0;
    if (pane->top + height > tree->count)
        pane->top = tree->count > height ? tree->count - height : 0;

    /* Deep rows pull the tree to the left, so that their names stay readable. */
    const uint32_t depth = tree_row(tree)->depth;
    const uint32_t levels = name_width > 6 * INDENT ? (uint32_t)name_width * 2 / 5 / INDENT : 2;
    if (depth > pane->hidden_levels + levels)
        pane->hidden_levels = depth - levels;
    if (depth < pane->hidden_levels + 2)
        pane->hidden_levels = depth > 2 ? depth - 2 : 0;
}

static void draw_titles(const struct profile_pane *pane, struct area *area)
{
    static const char *const costs[][2] = { { "incl", "inclusive" }, { "excl", "exclusive" } };
    const struct view *view = pane->tree.view;
    const struct overview *overview = profile_overview(view->profile);
    const int width = value_width(pane);
    const bool is_one = overview->metric_count == 1;
    struct pen names = pen_at(area_take_top(area, !is_one), 0, STYLE_PLAIN);
    struct pen pen = pen_at(area_take_top(area, 1), 0, STYLE_PLAIN);
    for (uint32_t i = 0; i < pane->metric_count; i++) {
        const uint32_t metric = pane->first_metric + i;
        pen_field(&names, STYLE_STRONG, overview->metrics[metric].name, -2 * width, CUT_START);
        for (enum cost cost = INCLUSIVE; cost <= EXCLUSIVE; cost++) {
            const bool sorted = view->sort.metric == metric && view->sort.cost == cost;
            char *title = memory_printf(
                "%s%s", sorted ? draw_glyph(view->sort.ascending ? GLYPH_UP : GLYPH_DOWN) : "",
                costs[cost][pane->shows_amounts]);
            pen_field(&pen, sorted ? STYLE_STRONG : STYLE_DIM, title, -width, CUT_END);
            free(title);
        }
    }
    for (size_t i = 0; i < pane->ratio_count; i++) {
        pen_field(&names, STYLE_STRONG, view->ratios[i].short_name, -RATIO_WIDTH, CUT_END);
        pen_field(&pen, STYLE_DIM, costs[view->sort.cost][0], -RATIO_WIDTH, CUT_END);
    }
    if (is_one)
        pen_printf(&pen, STYLE_STRONG, "  %s", overview->metrics[0].name);
    else if (pane->metric_count < overview->metric_count)
        pen_printf(&names, STYLE_DIM, "  %zu metrics; s reaches the others",
                   overview->metric_count);
    if (pane->hidden_levels)
        pen_printf(&pen, STYLE_DIM, "  (%s scrolled %u levels)", draw_glyph(GLYPH_MORE_LEFT),
                   pane->hidden_levels);
}

static void draw_values(const struct profile_pane *pane, struct pen *pen, const struct row *row)
{
    struct profile *profile = pane->tree.view->profile;
    for (size_t i = 0; i < 2 * (size_t)pane->metric_count; i++) {
        const uint32_t metric = pane->first_metric + (uint32_t)i / 2;
        const uint64_t value = row->values[value_index(metric, i % 2)];
        const uint64_t total = profile_total(profile, metric);
        char amount[FORMAT_SIZE] = "", percent[FORMAT_SIZE] = "";
        if (value) {
            format_amount(amount, &profile_overview(profile)->metrics[metric], value);
            format_percent(percent, value, total);
        }
        const enum style heat = draw_heat(value, total);
        if (pane->shows_amounts)
            pen_field(pen, heat == STYLE_DIM ? heat : STYLE_PLAIN, amount, -AMOUNT_WIDTH - 1,
                      CUT_END);
        pen_field(pen, heat, percent, -PERCENT_WIDTH - 1, CUT_END);
    }
    for (size_t i = 0; i < pane->ratio_count; i++) {
        char text[FORMAT_SIZE];
        const struct cell ratio = view_ratio(pane->tree.view, row, i, pane->tree.view->sort.cost);
        pen_field(pen, STYLE_PLAIN, format_cell(text, &ratio), -RATIO_WIDTH, CUT_END);
    }
}

static enum style name_style(uint32_t kind)
{
    return kind == KIND_LOOP       ? STYLE_LOOP
           : kind == KIND_INLINE   ? STYLE_INLINE
           : kind == KIND_LINE     ? STYLE_DIM
           : kind == KIND_FUNCTION ? STYLE_PLAIN
                                   : STYLE_STRONG;
}

static void draw_row(const struct profile_pane *pane, struct pen *pen, const struct row *row)
{
    struct view *view = pane->tree.view;
    draw_values(pane, pen, row);
    pen_write(pen, STYLE_PLAIN, pen->forced_style == STYLE_CURSOR ? ">" : " ");
    const bool is_shifted_out = row->depth < pane->hidden_levels;
    const long indent = is_shifted_out ? 0 : (long)(row->depth - pane->hidden_levels) * INDENT;
    pen_field(pen, STYLE_PLAIN, "",
              indent < pen_room(pen) - 8 ? (int)indent : pen_room(pen) * 4 / 5, CUT_END);
    pen_printf(pen, STYLE_DIM, "%s ",
               is_shifted_out       ? draw_glyph(GLYPH_MORE_LEFT)
               : !row->has_children ? " "
                                    : draw_glyph(row->is_open ? GLYPH_OPEN : GLYPH_CLOSED));
    if (view->type->shows_callers && row->depth > 1)
        pen_printf(pen, STYLE_DIM, "%s ", draw_glyph(GLYPH_CALLER));
    struct buffer name = { 0 }, place = { 0 };
    format_row(view, row, (size_t)pen_room(pen), &name, &place);
    pen_write(pen, name_style(row->kind), buffer_text(&name));
    pen_write(pen, STYLE_DIM, buffer_text(&place));
    buffer_free(&name);
    buffer_free(&place);
}

/* Without any source in the database the lower part has only the row's full name to show. */
static int source_height(const struct profile_pane *pane, int height)
{
    if (pane->workspace->hides_source || height < LEAST_HEIGHT_FOR_SOURCE)
        return 0;
    return source_any(pane->workspace->profile) ? height * 2 / 5 : 3;
}

static void draw(void *opaque, struct area area)
{
    struct profile_pane *pane = opaque;
    const struct tree *tree = &pane->tree;
    const struct area source = area_take_bottom(&area, source_height(pane, area.height));
    const int name_width = choose_columns(pane, area.width);
    draw_titles(pane, &area);
    pane->height = area.height;
    scroll_to_cursor(pane, name_width);
    for (size_t i = pane->top; i < tree->count && i < pane->top + (size_t)area.height; i++) {
        struct pen pen =
            pen_at(area, (int)(i - pane->top), i == tree->cursor ? STYLE_CURSOR : STYLE_PLAIN);
        draw_row(pane, &pen, tree->rows[i]);
    }
    if (source.height)
        source_pane_draw(&pane->source, source, tree->view, tree_row(tree));
}

static void change_sort(struct profile_pane *pane, enum action action)
{
    struct view *view = pane->tree.view;
    const struct overview *overview = profile_overview(view->profile);
    struct sort sort = view->sort;
    if (action == ACT_REVERSE) {
        sort.ascending = !sort.ascending;
    } else {
        const size_t next =
            (value_index(sort.metric, sort.cost) + 1) % (2 * overview->metric_count);
        sort = (struct sort){ .metric = (uint32_t)next / 2, .cost = next % 2 };
    }
    view_sort(view, sort);
    tree_show(&pane->tree, tree_row(&pane->tree));
    workspace_say(pane->workspace, "Sorted by %s %s, %s first",
                  sort.cost == INCLUSIVE ? "inclusive" : "exclusive",
                  overview->metrics[sort.metric].name, sort.ascending ? "smallest" : "largest");
}

static void act(void *opaque, enum action action)
{
    struct profile_pane *pane = opaque;
    struct tree *tree = &pane->tree;
    struct row *row = tree_row(tree);
    const bool is_expanded = row->is_open && row->has_children;
    switch (action) {
    case ACT_RIGHT:
        is_expanded ? tree_move(tree, 1) : tree_set_open(tree, true);
        break;
    case ACT_LEFT:
        is_expanded || !row->parent ? tree_set_open(tree, false) : tree_show(tree, row->parent);
        break;
    case ACT_TOGGLE:
        tree_set_open(tree, !row->is_open);
        break;
    case ACT_HOT_PATH:
        if (!tree_follow_hot_path(tree))
            workspace_say(pane->workspace,
                          "The hot path ends here: no row below has half its cost");
        break;
    case ACT_OPEN_ALL:
        tree_open_all(tree);
        break;
    case ACT_CLOSE_ALL:
        tree_close_all(tree);
        break;
    case ACT_BACK:
        tree_go_back(tree);
        break;
    case ACT_SORT:
    case ACT_REVERSE:
        change_sort(pane, action);
        break;
    case ACT_SOURCE:
        pane->workspace->hides_source = !pane->workspace->hides_source;
        break;
    case ACT_CALL_SITE:
        pane->source.shows_call = !pane->source.shows_call;
        pane->source.scroll = 0;
        break;
    case ACT_SOURCE_DOWN:
    case ACT_SOURCE_UP:
        pane->source.scroll += action == ACT_SOURCE_DOWN ? SCROLL_MARGIN : -SCROLL_MARGIN;
        break;
    default:
        tree_move(tree, action_rows(action, pane->height, (long)tree->count));
    }
}

static bool search(void *opaque, const char *text, int direction)
{
    struct profile_pane *pane = opaque;
    return tree_search(&pane->tree, text, direction);
}

#define PROFILE_PANE(view_name)                                                                    \
    {                                                                                              \
        .title = (view_name), .keys = KEYS_PROFILE,                                                \
        .hints = "Enter\texpand\tH\thot path\ts\tsort\t/\tsearch\tv\tsource\ti\tinfo",             \
        .create = create, .destroy = destroy, .draw = draw, .act = act, .search = search           \
    }

const struct pane_type top_down_pane = PROFILE_PANE("top-down");
const struct pane_type bottom_up_pane = PROFILE_PANE("bottom-up");
const struct pane_type flat_pane = PROFILE_PANE("flat");
