#include "db/report/grid.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"

enum { NARROWEST_TEXT = 18, SHORTEST_REST = 14, ROWS_MEASURED = 5000, WIDEST_NUMBER = 10 };

static const char *cell_text(struct view *view, const struct row *row, size_t column,
                             char text[FORMAT_SIZE])
{
    const struct cell cell = view_cell(view, row, column);
    if (cell.type == CELL_TEXT && strcmp(view->columns[column], "file") == 0)
        return path_base(cell.text);
    return cell.type == CELL_TEXT ? cell.text : format_cell(text, &cell);
}

static struct grid_column measure(struct view *view, size_t number)
{
    size_t count;
    struct row *const *rows = view_children(view, view->root, &count);
    struct grid_column column = { text_width(view->columns[number]), false };
    for (size_t i = 0; i < count && i < ROWS_MEASURED; i++) {
        char text[FORMAT_SIZE];

        const size_t needed = text_width(cell_text(view, rows[i], number, text));
        column.width = needed > column.width ? needed : column.width;
        column.is_text |= view_cell(view, rows[i], number).type == CELL_TEXT;
    }
    if (count > ROWS_MEASURED && column.width < WIDEST_NUMBER) /* a number is never cut */
        column.width = WIDEST_NUMBER;
    return column;
}

void grid_create(struct grid *grid, struct view *view, size_t width)
{
    *grid = (struct grid){ view, memory_new(view->column_count, sizeof *grid->columns), 0 };
    size_t used = 0;
    for (size_t c = 0; c < view->column_count; c++) {
        grid->columns[c] = measure(view, c);
        if (grid->columns[c].is_text && grid->columns[c].width > width)
            grid->columns[c].width = width;
        used += grid->columns[c].width + GRID_GAP;
    }
    size_t narrowest = 0;
    for (size_t c = 0; c < view->column_count; c++)
        narrowest += GRID_GAP + (grid->columns[c].is_text && grid->columns[c].width > NARROWEST_TEXT
                                     ? NARROWEST_TEXT
                                     : grid->columns[c].width);
    /* If not all fit anyway, names count for more. */
    narrowest =
        narrowest > width + GRID_GAP && width / 3 > NARROWEST_TEXT ? width / 3 : NARROWEST_TEXT;
    for (; used > width + GRID_GAP; used--) {
        struct grid_column *widest = NULL;
        for (struct grid_column *each = grid->columns; each < grid->columns + view->column_count;
             each++)
            if (each->is_text && each->width > (widest ? widest->width : narrowest))
                widest = each;
        if (!widest)
            break;
        widest->width--;
    }
    for (used = 0; grid->fitting < view->column_count; grid->fitting++) {
        struct grid_column *next = &grid->columns[grid->fitting];
        if (next->is_text && used + next->width > width && used + SHORTEST_REST <= width)
            next->width = width - used; /* rather than not at all */
        if ((used += next->width + GRID_GAP) > width + GRID_GAP)
            break;
    }
}

void grid_free(struct grid *grid)
{
    free(grid->columns);
    *grid = (struct grid){ 0 };
}

void grid_cell(const struct grid *grid, struct buffer *out, const struct row *row, size_t column)
{
    char number[FORMAT_SIZE];
    const size_t width = grid->columns[column].width;
    const char *text =
        row ? cell_text(grid->view, row, column, number) : grid->view->columns[column];
    if (!grid->columns[column].is_text) {
        buffer_printf(out, "%*s", text_width(text) < width ? (int)(width - text_width(text)) : 0,
                      "");
        text_printable(out, text);
        return;
    }
    /* What stands in a listing is no name. */
    const size_t used = row && strcmp(grid->view->columns[column], "path") == 0
                            ? text_fit(out, text, width, CUT_START)
                        : grid->view->type->needs_function ? text_fit(out, text, width, CUT_END)
                                                           : format_name(out, text, width);
    buffer_printf(out, "%*s", (int)(width - used), "");
}
