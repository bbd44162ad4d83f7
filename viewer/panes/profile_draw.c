/* Draws the rows of a profile pane. */
#include "common/progress.h"
#include "db/query/format.h"
#include "viewer/panes/profile.h"

enum { ROOM_FOR_WIDE_STEPS = 34 };

/* Deep rows pull the tree to the left, so that their names stay readable. */
static void scroll_sideways(struct profile_pane *pane, int name_width)
{
    const uint32_t level = tree_row(&pane->tree)->level;
    pane->indent = name_width < ROOM_FOR_WIDE_STEPS ? 1 : 2;
    const uint32_t levels =
        name_width > 12 ? (uint32_t)name_width / (6 - (uint32_t)pane->indent / 2) : 2;
    if (level > pane->hidden_levels + levels)
        pane->hidden_levels = level - levels;
    if (level < pane->hidden_levels + 2)
        pane->hidden_levels = level > 2 ? level - 2 : 0;
}

static enum style name_style(const struct profile_pane *pane, const struct row *row)
{
    const struct pattern *sought = &pane->workspace->sought;
    if (sought->text && pattern_matches(sought, view_label(pane->tree.view, row).name))
        return STYLE_MATCH;
    if (pane->type->needs_function && row->group == BUTTERFLY_FUNCTION)
        return STYLE_STRONG;
    return row->kind == KIND_LOOP     ? (pane->type->shape == SHAPE_LIST ? STYLE_PLAIN : STYLE_LOOP)
           : row->kind == KIND_INLINE ? STYLE_INLINE
           : row->kind == KIND_LINE || row->is_waiting
               ? (pane->type->shape == SHAPE_LIST && !row->is_waiting ? STYLE_PLAIN : STYLE_DIM)
           : row->kind == KIND_FUNCTION ? STYLE_PLAIN
                                        : STYLE_STRONG;
}

static void draw_branch(const struct profile_pane *pane, struct pen *pen, const struct row *row)
{
    const bool is_shifted_out = row->level < pane->hidden_levels;
    const long indent =
        is_shifted_out ? 0 : (long)(row->level - pane->hidden_levels) * pane->indent;
    pen_field(pen, STYLE_PLAIN, "",
              indent < pen_room(pen) - 8 ? (int)indent : pen_room(pen) * 4 / 5, CUT_END);
    pen_printf(pen, STYLE_DIM, "%s ",
               is_shifted_out       ? draw_glyph(GLYPH_MORE_LEFT)
               : !row->has_children ? " "
                                    : draw_glyph(row->is_open ? GLYPH_OPEN : GLYPH_CLOSED));
    if (pane->type->shows_callers && row->depth > 1)
        pen_printf(pen, STYLE_DIM, "%s ", draw_glyph(GLYPH_CALLER));
}

static void draw_row(const struct profile_pane *pane, struct pen *pen, const struct row *row)
{
    columns_draw_row(&pane->columns, pen, row);
    pen_write(pen, STYLE_PLAIN, pen->forced_style == STYLE_CURSOR ? ">" : " ");
    if (pane->type->shape == SHAPE_TREE)
        draw_branch(pane, pen, row);
    else if (pane->type->needs_function && row->parent && row->group != BUTTERFLY_FUNCTION)
        pen_write(pen, STYLE_DIM, row->group == BUTTERFLY_CALLER ? " caller  " : " callee  ");
    else
        pen_write(pen, STYLE_PLAIN, " ");
    struct buffer name = { 0 }, place = { 0 };
    format_row(pane->tree.view, row, (size_t)pen_room(pen), &name, &place);
    pen_write(pen, name_style(pane, row), buffer_text(&name));
    pen_write(pen, STYLE_DIM, buffer_text(&place));
    buffer_free(&name);
    buffer_free(&place);
}

static void draw_titles(struct profile_pane *pane, struct area *area)
{
    const struct view *view = pane->tree.view;
    pane->titles = *area;
    struct pen pen = columns_draw_titles(&pane->columns, area);
    pane->titles.height -= area->height;
    if (view->top != view->root)
        pen_write(&pen, STYLE_WARM, "  zoomed (Z)");
    if (view->flatten)
        pen_printf(&pen, STYLE_WARM, "  flattened %u (u)", view->flatten);
    if (pane->hidden_levels && pen_room(&pen) >= 14)
        pen_printf(&pen, STYLE_DIM, "  %s %u level%s", draw_glyph(GLYPH_MORE_LEFT),
                   pane->hidden_levels, text_plural(pane->hidden_levels));
}

static void give_hints(const struct profile_pane *pane)
{
    const struct view_type *type = pane->type;
    const bool compares = pane->workspace->operands;
    workspace_hint(pane->workspace, "%s%s%s%s\t%s\to\topen in\tw\twrite\tf\tfilter\tv\tsource%s",
                   pane->next_kind ? "5\t" : "", pane->next_kind ? pane->next_kind : "",
                   pane->next_kind ? "\t" : "",
                   type->needs_function        ? "h\tcaller\tl\tcallee\tEnter\tgo there"
                   : type->has_stats           ? "Enter\tcalls\tp\tplot\tG\twaiting calls"
                   : type->shape == SHAPE_LIST ? "Enter\tcalls"
                   : compares                  ? "Enter\texpand\tH\tlargest change"
                                               : "Enter\texpand\tH\thot path",
                   compares ? "s\tsort\tx\texplain\t/\tsearch\tm\tmetric"
                            : "/\tsearch\ts\tsort\tx\texplain",
                   compares          ? ""
                   : type->has_stats ? "\ty\tranks or threads"
                                     : "\tB\tspread\tp\tplot\ta\tmachine code");
}

void profile_pane_draw(void *opaque, struct area area)
{
    struct profile_pane *pane = opaque;
    struct tree *tree = &pane->tree;
    profile_pane_update(pane);
    give_hints(pane);
    below_draw(&pane->below, &area, tree->view, tree_row(tree));
    pane_draw_warning(&area, tree->view->warning);
    columns_choose(&pane->columns, pane->workspace, tree->view, area.width);
    scroll_sideways(pane, area.width - pane->columns.width - 1);
    draw_titles(pane, &area);
    /* A view of groups does not add up to the total, so that row stays out of sight. */
    const size_t first = pane->type->groups[0] && tree->list.count > 1;
    tree->list.cursor += tree->list.cursor < first;
    scroller_fit(&tree->list, area);
    tree->list.top += tree->list.top < first;
    for (size_t i = tree->list.top; scroller_shows(&tree->list, i); i++) {
        struct pen pen = scroller_pen(&tree->list, i);
        draw_row(pane, &pen, tree->rows[i]);
    }
    if (tree->list.count == 1 && pane->type->shape == SHAPE_LIST) {
        area_take_top(&area, 1);
        pane_draw_excuse(area, "There is nothing to list.", "");
    }
    if (!progress_was_cancelled())
        pane->settled_sort = tree->view->sort;
}
