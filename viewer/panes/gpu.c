/* The GPU pane: totals, each operation, and what the CPU ran while there was none. */
#include "db/query/gpu/operations.h"
#include "db/query/rows.h"
#include "viewer/panes/book.h"

static bool has_data(struct workspace *workspace)
{
    return gpu_has_data(workspace->original);
}

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    static const struct book_page pages[] = {
        { "totals", .view = "gpu" },
        { "idle", .view = "gpu-idle" },
        { "kernels", "table", GPU_KERNELS_TABLE, .first_column = THREAD_COLUMNS },
        { "copies", "table", GPU_COPIES_TABLE, .first_column = THREAD_COLUMNS },
        { "waits", "table", GPU_WAITS_TABLE, .first_column = THREAD_COLUMNS },
        { "events", "table", GPU_IMPORTED_TABLE, .first_column = THREAD_COLUMNS },
        { 0 },
    };
    return book_create(type, pages, workspace);
}

const struct pane_type gpu_pane = {
    .title = "GPU",
    .short_title = "GPU",
    .key = 'A',
    .has_data = has_data,
    .create = create,
    .show = book_show,
    BOOK_FUNCTIONS,
};
