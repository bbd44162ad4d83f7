/* The table of omp_hot_regions, with the titles and commas that its users' scripts expect. */
#include <inttypes.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "db/query/format.h"
#include "db/query/omp/views.h"
#include "db/report/report.h"

static const char *const titles[] = {
    "Region ID", "Region Type", "Calls",        "Transferred (bytes)",
    "Time (ns)", "Time (%)",    "Average (ns)", "Min (ns)",
    "Max (ns)",  "File",        "Line"
};

/* Returns its width. */
static size_t put_cell(struct buffer *out, struct view *view, const struct row *row, size_t column)
{
    const struct cell cell =
        row ? view_cell(view, row, column) : (struct cell){ CELL_TEXT, .text = titles[column] };
    struct buffer text = { 0 };
    if (cell.type == CELL_TEXT)
        text_csv(&text, path_base(cell.text));
    else if (cell.type == CELL_AMOUNT)
        buffer_printf(&text, "%" PRIu64 ".%02" PRIu64, cell.number / 100, cell.number % 100);
    else if (cell.type == CELL_NUMBER)
        buffer_printf(&text, "%" PRIu64, cell.number);
    const size_t width = text_printable(out, buffer_text(&text));
    buffer_free(&text);
    return width;
}

void report_hot_regions(struct buffer *out, struct view *view)
{
    size_t count, widths[LENGTH(titles)] = { 0 };
    struct row *const *rows = view_children(view, view->root, &count);
    struct buffer text = { 0 };
    buffer_printf(out,
                  "=== OpenMP Runtime Results: ===\n\nTotal Execution Time (ns): %" PRIu64
                  "\nTotal Region Time (ns): %" PRIu64 "\n\n",
                  omp_view_summary(view)->execution_time, omp_view_summary(view)->region_time);
    for (int prints = 0; prints <= 1; prints++) {
        for (size_t i = 0; i <= count; i++) {
            for (size_t c = 0; c < LENGTH(titles); c++) {
                text.size = 0;
                const size_t width = put_cell(&text, view, i ? rows[i - 1] : NULL, c);
                widths[c] = width > widths[c] ? width : widths[c];
                if (prints)
                    buffer_printf(out, "%*s%s%s", (int)(widths[c] - width), "", buffer_text(&text),
                                  c + 1 < LENGTH(titles) ? ", " : "\n");
            }
        }
    }
    buffer_free(&text);
}
