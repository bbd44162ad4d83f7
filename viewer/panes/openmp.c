/* The OpenMP pane: regions, what each of their threads did, and where they waited. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "db/query/format.h"
#include "db/query/omp/views.h"
#include "viewer/panes/book.h"

enum { LABEL_WIDTH = 14, NUMBER_WIDTH = AMOUNT_WIDTH + 2, WIDEST_BAR = 60 };

static int by_work(const void *left, const void *right)
{
    const struct omp_member *a = left, *b = right;
    return COMPARE(b->times.of[WORKING], a->times.of[WORKING]);
}

static void draw_member(struct pen *pen, const struct omp_member *member, bool has_ranks,
                        uint64_t longest)
{
    const uint64_t times[] = { member->times.of[WORKING], omp_waiting(&member->times),
                               member->times.of[IDLE] };
    char *label = has_ranks
                      ? memory_printf("rank %" PRId32 ": %" PRIu32, member->rank, member->number)
                      : memory_printf("%" PRIu32, member->number);
    char text[FORMAT_SIZE];
    pen_field(pen, STYLE_DIM, label, -LABEL_WIDTH, CUT_START);
    free(label);
    for (size_t i = 0; i < LENGTH(times); i++)
        pen_field(pen, STYLE_PLAIN, format_duration(text, times[i]), -NUMBER_WIDTH, CUT_END);
    pen_write(pen, STYLE_PLAIN, "  ");
    pen_bar(pen, STYLE_LOOP, longest ? (double)*times / (double)longest : 0,
            pen_room(pen) > WIDEST_BAR ? WIDEST_BAR : pen_room(pen) - 1);
}

/* If they do not all fit, the rows have those with the most work, and those with the least. */
static void draw_members(struct view *view, const struct row *row, struct area *area)
{
    const struct omp_region *region = omp_row_region(view, row);
    const size_t count = region->member_count;
    struct area below = pane_take_details(area, count);
    if (!below.height)
        return;
    struct pen title = pen_at(area_take_top(&below, 1), 0, STYLE_BAR);
    struct omp_member *members = memory_new(count, sizeof *members);
    const size_t rows = (size_t)below.height;
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        members[i] = region->members[i];
        const uint64_t time = members[i].times.of[WORKING] + omp_waiting(&members[i].times);
        longest = time > longest ? time : longest;
    }
    pen_printf(&title, STYLE_PLAIN, "%*s%*s%*s%*s  work in the region", LABEL_WIDTH, "member",
               NUMBER_WIDTH, "work", NUMBER_WIDTH, "wait", NUMBER_WIDTH, "idle");
    if (count > rows) {
        memory_sort(members, count, sizeof *members, by_work);
        pen_printf(&title, STYLE_PLAIN, ": extremes of %zu", count);
    }
    for (size_t i = 0; i < rows; i++) {
        struct pen pen = pen_at(below, (int)i, STYLE_PLAIN);
        draw_member(&pen, &members[i < rows / 2 ? i : count - rows + i],
                    region->members->rank != region->members[count - 1].rank, longest);
    }
    free(members);
}

/* The table's own columns for it are its last. */
static void draw_place(struct view *view, const struct row *row, struct area *area)
{
    const struct omp_region *region = omp_row_region(view, row);
    struct pen pen =
        pen_at(area_take_bottom(area, area->height >= PANE_HEIGHT_FOR_DETAILS), 0, STYLE_BAR);
    char time[FORMAT_SIZE];
    pen_printf(&pen, STYLE_PLAIN, " %s in the %s at %s", format_duration(time, region->time),
               omp_frame_names[region->type], region->place);
}

static bool has_data(struct workspace *workspace)
{
    return omp_has_data(workspace->original);
}

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    static const struct book_page pages[] = {
        { "regions", "omp-regions", .draw_details = draw_members },
        { "hot regions", "omp", .draw_details = draw_place },
        { "threads", .view = "omp-threads" },
        { "waits", .view = "omp-waits" },
        { 0 },
    };
    return book_create(type, pages, workspace);
}

const struct pane_type openmp_pane = {
    .title = "OpenMP",
    .short_title = "OMP",
    .key = 'O',
    .has_data = has_data,
    .create = create,
    .show = book_show,
    BOOK_FUNCTIONS,
};
