#include "viewer/panes/plot.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "db/query/format.h"

enum { AXIS_WIDTH = AMOUNT_WIDTH + 2, WIDEST_BAR = 9 };

struct bar {
    uint64_t height;
    uint32_t member; /* the one with the most, of those that share it */
};

struct chart {
    struct profile *profile;
    const struct metric *metric;
    struct bar *bars;
    size_t count;
    uint64_t highest;
    bool is_histogram;
    struct histogram histogram;
};

static struct chart make_chart(enum plot kind, struct view *view, const struct row *row,
                               size_t most)
{
    const uint32_t members = profile_population(view->profile)->count;
    uint64_t *values = spread_values(view, row);
    uint32_t *order = spread_ranking(values, members);
    struct chart chart = { view->profile,
                           &profile_overview(view->profile)->metrics[view->sort.metric],
                           .is_histogram = kind == PLOT_HISTOGRAM,
                           .histogram = spread_histogram(values, members) };
    const size_t count = chart.is_histogram ? chart.histogram.bin_count : members;
    chart.count = chart.is_histogram || count < most ? count : most;
    chart.bars = memory_new(chart.count, sizeof *chart.bars);
    for (size_t i = count; i-- > 0;) {
        const uint32_t member = kind == PLOT_SORTED ? order[i] : (uint32_t)i;
        const uint64_t height = chart.is_histogram ? chart.histogram.counts[i] : values[member];
        struct bar *bar = &chart.bars[i * chart.count / count];
        if (height >= bar->height)
            *bar = (struct bar){ height, member };
        chart.highest = height > chart.highest ? height : chart.highest;
    }
    free(values);
    free(order);
    return chart;
}

static const char *format_height(char text[FORMAT_SIZE], const struct chart *chart, uint64_t height)
{
    return chart->is_histogram ? text_count(text, height)
                               : format_amount(text, chart->metric, height);
}

static void name_bar(const struct chart *chart, size_t bar, struct buffer *out)
{
    char text[FORMAT_SIZE];
    if (chart->is_histogram)
        buffer_printf(out, "%s", format_amount(text, chart->metric, chart->histogram.edges[bar]));
    else
        members_name(chart->profile, chart->bars[bar].member, out);
}

static void draw_title(const struct plot_pane *plot, struct area area, const struct chart *chart,
                       struct view *view, const struct row *row, bool has_focus)
{
    static const char *const kinds[] = { [PLOT_IN_ORDER] = "by", "sorted by", "histogram by" };
    const char *unit = members_unit(view->profile);
    const struct spread *spread = spread_of(view, row);
    struct pen pen = pen_at(area, 0, STYLE_BAR);
    struct buffer name = { 0 }, other = { 0 };
    char text[FORMAT_SIZE], second[FORMAT_SIZE];
    pen_printf(&pen, STYLE_STRONG, " %s %s %s", view->sort.cost == INCLUSIVE ? "incl" : "excl",
               kinds[plot->kind], unit);
    if (has_focus && chart->count) {
        name_bar(chart, plot->cursor, &name);
        format_height(text, chart, chart->bars[plot->cursor].height);
        if (chart->is_histogram)
            pen_printf(
                &pen, STYLE_PLAIN, "  %s from %s to %s", text, buffer_text(&name),
                format_amount(second, chart->metric, chart->histogram.edges[plot->cursor + 1]));
        else
            pen_printf(&pen, STYLE_PLAIN, "  %s %s has %s", unit, buffer_text(&name), text);
    } else {
        const struct cell mean = view_value(view, row, (struct sort){ .key = SORT_MEAN });
        members_name(view->profile, spread->min_at, &name);
        members_name(view->profile, spread->max_at, &other);
        pen_printf(&pen, STYLE_PLAIN, "  min %s at %s  mean %s",
                   format_amount(text, chart->metric, spread->min), buffer_text(&name),
                   format_cell(second, &mean));
        pen_printf(&pen, STYLE_PLAIN, "  max %s at %s",
                   format_amount(text, chart->metric, spread->max), buffer_text(&other));
    }
    if (!chart->is_histogram && chart->count < profile_population(view->profile)->count)
        pen_write(&pen, STYLE_PLAIN, "  (a bar is the most of several)");
    buffer_free(&name);
    buffer_free(&other);
}

static void draw_bars(const struct plot_pane *plot, struct area area, const struct chart *chart,
                      bool has_focus)
{
    for (int y = 0; y < area.height; y++) {
        struct pen pen = pen_at(area, y, STYLE_PLAIN);
        char text[FORMAT_SIZE];
        pen_field(&pen, STYLE_DIM,
                  !y                     ? format_height(text, chart, chart->highest)
                  : y + 1 == area.height ? "0"
                                         : "",
                  1 - AXIS_WIDTH, CUT_END);
        pen_write(&pen, STYLE_DIM, draw_glyph(GLYPH_EDGE));
        for (size_t i = 0; chart->highest && i < chart->count; i++) {
            const uint64_t height = chart->bars[i].height;
            const unsigned full = (unsigned)area.height * SPREAD_HEIGHTS;
            const long whole =
                to_at_most((double)height / (double)chart->highest * full + 0.5, full);
            const long own =
                (height && !whole ? 1 : whole) - (long)(area.height - 1 - y) * SPREAD_HEIGHTS;
            const char *glyph = format_bar(own < 0                ? 0
                                           : own > SPREAD_HEIGHTS ? SPREAD_HEIGHTS
                                                                  : (unsigned)own);
            for (int x = 0; x < plot->bar_width; x++)
                pen_write(&pen, has_focus && i == plot->cursor ? STYLE_WARM : STYLE_TINT,
                          x && x + 1 == plot->bar_width ? " " : glyph);
        }
    }
}

static void draw_names(const struct plot_pane *plot, struct area area, const struct chart *chart,
                       bool has_focus)
{
    struct pen pen = pen_at(area, 0, STYLE_PLAIN);
    for (size_t i = 0; i < chart->count; i++) {
        const int x = plot->area.x + (int)i * plot->bar_width;
        struct buffer name = { 0 };
        name_bar(chart, i, &name);
        if (x >= pen.x && x + (int)name.size <= pen.end) {
            pen.x = x;
            pen_printf(&pen, STYLE_DIM, "%s ", buffer_text(&name));
        }
        buffer_free(&name);
    }
    struct pen marker = pen_at(area, has_focus ? 1 : -1, STYLE_PLAIN);
    pen_field(&marker, STYLE_STRONG, "^", -AXIS_WIDTH - 1 - (int)plot->cursor * plot->bar_width,
              CUT_END);
}

void plot_draw(struct plot_pane *plot, struct area area, struct view *view, const struct row *row,
               bool has_focus)
{
    const int room = area.width > AXIS_WIDTH + 1 ? area.width - AXIS_WIDTH - 1 : 1;
    plot->kind = plot->kind ? plot->kind : PLOT_IN_ORDER;
    struct chart chart = make_chart(plot->kind, view, row, (size_t)room);
    const int width = chart.count ? room / (int)chart.count : 1;
    plot->bar_count = chart.count;
    plot->bar_width = width > WIDEST_BAR ? WIDEST_BAR : width + !width;
    plot->cursor = plot->cursor < chart.count ? plot->cursor : 0;
    plot->member = chart.count ? chart.bars[plot->cursor].member : 0;
    draw_title(plot, area_take_top(&area, 1), &chart, view, row, has_focus);
    plot->area = area;
    area_take_left(&plot->area, AXIS_WIDTH);
    draw_names(plot, area_take_bottom(&area, 1 + has_focus), &chart, has_focus);
    draw_bars(plot, area, &chart, has_focus);
    free(chart.bars);
}

void plot_act(struct plot_pane *plot, struct workspace *workspace, enum action action)
{
    struct scroller bars = { plot->bar_count, plot->cursor, .area.height = 10 };
    scroller_act(&bars, action == ACT_LEFT ? ACT_UP : action == ACT_RIGHT ? ACT_DOWN : action);
    plot->cursor = bars.cursor;
    if (action != ACT_TOGGLE || plot->kind == PLOT_HISTOGRAM || !plot->bar_count)
        return;
    const bool by_rank = profile_population(workspace->profile)->unit == UNIT_RANK;
    struct buffer rank = { 0 }, thread = { 0 }, time = { 0 };
    members_name(workspace->profile, plot->member, by_rank ? &rank : &thread);
    if (by_rank)
        lens_list(&workspace->lens, SET_THREAD, &thread);
    lens_list(&workspace->lens, SET_TIME, &time);
    workspace_select(workspace, buffer_text(&rank), buffer_text(&thread), buffer_text(&time));
    buffer_free(&rank);
    buffer_free(&thread);
    buffer_free(&time);
}

void plot_click(struct plot_pane *plot, struct mouse mouse)
{
    if (mouse.action == MOUSE_PRESS && area_holds(plot->area, mouse.y, mouse.x) &&
        (size_t)((mouse.x - plot->area.x) / plot->bar_width) < plot->bar_count)
        plot->cursor = (size_t)((mouse.x - plot->area.x) / plot->bar_width);
}
