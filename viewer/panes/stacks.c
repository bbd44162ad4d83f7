/* The pane of where the threads of a running or killed job are, above the stack of each group. */
#include "db/query/stacks.h"

#include "db/query/subject.h"
#include "viewer/panes/book.h"

static void draw_stack(struct view *view, const struct row *row, struct area *area)
{
    struct area below =
        area_take_bottom(area, area->height < PANE_HEIGHT_FOR_DETAILS ? 0 : area->height / 2);
    struct pen title = pen_at(area_take_top(&below, 1), 0, STYLE_BAR);
    struct buffer line = { 0 };
    pen_write(&title, STYLE_PLAIN, " their stack, from the inside out");
    for (int depth = 0; depth < below.height &&
                        stacks_name_frame(view, row, (size_t)depth, (size_t)below.width, &line);
         depth++) {
        struct pen pen = pen_at(below, depth, STYLE_PLAIN);
        pen_printf(&pen, STYLE_PLAIN, " %s", buffer_text(&line));
        line.size = 0;
    }
    buffer_free(&line);
}

static bool has_data(struct workspace *workspace)
{
    return stacks_have_data(workspace->original);
}

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    static const struct book_page pages[] = { { "last seen", "stacks", .draw_details = draw_stack },
                                              { 0 } };
    return book_create(type, pages, workspace);
}

const struct pane_type stacks_pane = { .title = "stacks",
                                       .short_title = "stacks",
                                       .key = '!',
                                       .has_data = has_data,
                                       .create = create,
                                       .show = book_show,
                                       BOOK_FUNCTIONS };
