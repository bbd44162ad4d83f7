/* The GPU pane: totals, each operation, and what the CPU ran while there was none. */
#include "db/query/gpu/operations.h"
#include "viewer/panes/book.h"

static bool has_data(struct workspace *workspace)
{
    return gpu_has_data(workspace->original);
}

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    static const struct book_page pages[MOST_BOOK_PAGES + 1] = {
        { "totals", .view = "gpu" },
        { "idle", .view = "gpu-idle" },
        { "kernels", "table", .table = GPU_KERNELS_TABLE },
        { "copies", "table", .table = GPU_COPIES_TABLE },
        { "waits", "table", .table = GPU_WAITS_TABLE },
        { "events", "table", .table = GPU_IMPORTED_TABLE },
    };
    return book_create(type, pages, workspace);
}

const struct pane_type gpu_pane = {
    .title = "GPU",
    .short_title = "GPU",
    .key = 'A',
    .has_data = has_data,
    .create = create,
    BOOK_FUNCTIONS,
};
