#include "viewer/panes/mpi_details.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/radix.h"
#include "db/query/format.h"
#include "db/query/mpi/views.h"
#include "viewer/pane.h"

enum { TALLEST_CHART = 16, LABEL_WIDTH = 13, WIDEST_BAR = 40 };

static void draw_bar(struct area area, int row, const char *label, const char *value, double share)
{
    struct pen pen = pen_at(area, row, STYLE_PLAIN);
    pen_field(&pen, STYLE_DIM, label, -LABEL_WIDTH, CUT_END);
    pen_field(&pen, STYLE_PLAIN, value, -AMOUNT_WIDTH - 2, CUT_END);
    pen_write(&pen, STYLE_PLAIN, " ");
    pen_bar(&pen, STYLE_LOOP, share, pen_room(&pen) > WIDEST_BAR ? WIDEST_BAR : pen_room(&pen) - 1);
}

/* Where the classes are more than the rows, neighbours share a row. */
static void draw_sizes(const struct mpi_site *site, struct area area)
{
    const size_t rows = area.height > 0 ? (size_t)area.height : 1,
                 each = (site->size_count + rows - 1) / rows;
    uint64_t counts[TALLEST_CHART] = { 0 }, most = 1;
    for (size_t i = 0; i < site->size_count; i++) {
        counts[i / each] += site->sizes[i].messages;
        most = counts[i / each] > most ? counts[i / each] : most;
    }
    for (size_t i = 0; i < site->size_count; i += each) {
        const size_t last = i + each < site->size_count ? i + each - 1 : site->size_count - 1;
        char count[FORMAT_SIZE];
        struct buffer label = { 0 };
        mpi_name_sizes(&label, site->sizes[i].key, site->sizes[last].key);
        const size_t bar = i / each;
        draw_bar(area, (int)bar, buffer_text(&label),
                 format_amount(count, &(struct metric){ .unit = "" }, counts[bar]),
                 (double)counts[bar] / (double)most);
        buffer_free(&label);
    }
    if (!site->size_count) {
        struct pen pen = pen_at(area, 0, STYLE_PLAIN);
        pen_write(&pen, STYLE_DIM, " no data moves in this call");
    }
}

/* The slowest come first, and the last row has the fastest. */
static void draw_ranks(const struct mpi_summary *summary, const struct mpi_site *site,
                       struct area area)
{
    const size_t count = site->rank_count;
    struct keyed_value *order = memory_new(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct keyed_value){ ~site->ranks[i].sum.times.sum, site->ranks[i].key };
    radix_sort_items(order, count, sizeof *order);
    for (int row = 0; row < area.height && (size_t)row < count; row++) {
        const bool skips = row && row + 1 == area.height && (size_t)row + 1 < count;
        const struct keyed_value own = order[skips ? count - 1 : (size_t)row];
        char time[FORMAT_SIZE];
        char *label =
            memory_printf("%s %" PRIu32, skips ? "least:" : "rank", summary->ranks[own.value].rank);
        draw_bar(area, row, label, format_duration(time, ~own.key),
                 ~own.key ? (double)~own.key / (double)~order->key : 0);
        free(label);
    }
    free(order);
}

void mpi_draw_site(struct view *view, const struct row *row, struct area *area)
{
    const struct mpi_summary *summary = mpi_view_summary(view);
    const struct mpi_site *site = &summary->sites[row->subject];
    const int third = area->height < PANE_HEIGHT_FOR_DETAILS ? 0 : area->height / 3;
    struct area below =
        area_take_bottom(area, third < TALLEST_CHART ? third + !!third : TALLEST_CHART);
    struct pen title = pen_at(area_take_top(&below, 1), 0, STYLE_BAR);
    const struct area left = area_take_left(&below, below.width / 2);
    char mean[FORMAT_SIZE];
    pen_field(&title, STYLE_PLAIN, " messages by size in bytes", left.width, CUT_END);
    pen_printf(&title, STYLE_PLAIN, " time in %zu of %zu ranks, mean %s", site->rank_count,
               summary->rank_count,
               format_duration(mean, site->sum.times.sum / summary->rank_count));
    draw_sizes(site, left);
    draw_ranks(summary, site, below);
}

/* The view's cells stay valid, since they are kept with its rows. */
static const char *words_of(struct view *view, const struct row *row, const char *name,
                            char text[FORMAT_SIZE])
{
    size_t column = 0;
    while (strcmp(view->columns[column], name) != 0)
        column++;
    const struct cell cell = view_cell(view, row, column);
    return cell.type == CELL_TEXT ? cell.text : format_cell(text, &cell);
}

void mpi_draw_wait(struct view *view, const struct row *row, struct area *area)
{
    const struct area below =
        area_take_bottom(area, area->height < PANE_HEIGHT_FOR_DETAILS ? 0 : 3);
    struct pen first = pen_at(below, 0, STYLE_BAR), second = pen_at(below, 1, STYLE_PLAIN),
               third = pen_at(below, 2, STYLE_PLAIN);
    char a[FORMAT_SIZE], b[FORMAT_SIZE], c[FORMAT_SIZE];
    pen_printf(&first, STYLE_PLAIN, " Rank %s waited %s in %s from ",
               words_of(view, row, "rank", a), words_of(view, row, "time_s", b),
               words_of(view, row, "call", c));
    pen_name(&first, STYLE_PLAIN, words_of(view, row, "function", a), 0);
    if (!*words_of(view, row, "late_rank", b)) {
        pen_write(&second, STYLE_PLAIN, " The call names no one measured rank that it waited for");
        return;
    }
    pen_printf(&second, STYLE_PLAIN, " %s of that for rank %s, which spent about %s of it in",
               words_of(view, row, "late_share", a), words_of(view, row, "late_rank", b),
               words_of(view, row, "running_share", c));
    pen_write(&third, STYLE_PLAIN, " ");
    pen_name(&third, STYLE_STRONG, words_of(view, row, "running", a), 0);
}
