/* The pane that shows any table: threads, clusters, those that a source declared, and tracks. */
#include "viewer/panes/book.h"

static void *create(const struct pane_type *type, struct workspace *workspace)
{
    static const struct book_page pages[] = {
        { "threads", .view = "threads" },
        { "clusters", .view = "clusters" },
        { 0 },
    };
    void *book = book_create(type, pages, workspace);
    const char *name;
    for (uint32_t i = 0; (name = view_table_name(workspace->original, i)); i++)
        book_add(book, &(struct book_page){ name, "table", .table = name }, i);
    if (view_has_tracks(workspace->original))
        book_add(book, &(struct book_page){ "tracks", .view = "tracks" }, 0);
    return book;
}

/* Events come before threads, which match anything that has a thread. */
static bool show(void *book, const struct subject *wanted)
{
    return book_find(book, "table", wanted) || book_find(book, "threads", wanted);
}

const struct pane_type tables_pane = {
    .title = "tables",
    .short_title = "tables",
    .key = '9',
    .create = create,
    .show = show,
    BOOK_FUNCTIONS,
};
