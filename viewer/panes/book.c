#include "viewer/panes/book.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/subject.h"
#include "viewer/panes/sheet.h"

struct open_page {
    struct book_page kind;
    uint32_t table;
    struct sheet sheet;
};

struct book {
    const struct pane_type *type;
    struct workspace *workspace;
    size_t count, current;
    const char **names;
    struct open_page *pages;
    struct string_table texts; /* of the pages, which outlast the profile of a running job */
    struct area tabs;
};

void book_add(void *opaque, const struct book_page *page, uint32_t table)
{
    struct book *book = opaque;
    struct book_page kind = *page;
    kind.name = string_table_keep(&book->texts, page->name);
    kind.view = string_table_keep(&book->texts, page->view);
    kind.table = page->table ? string_table_keep(&book->texts, page->table) : NULL;
    book->names = memory_resize(book->names, book->count + 1, sizeof *book->names);
    book->pages = memory_resize(book->pages, book->count + 1, sizeof *book->pages);
    book->names[book->count] = kind.name;
    book->pages[book->count++] = (struct open_page){ kind, .table = table };
}

void *book_create(const struct pane_type *type, const struct book_page *pages,
                  struct workspace *workspace)
{
    struct book *book = memory_new(1, sizeof *book);
    book->type = type;
    book->workspace = workspace;
    for (; pages->name; pages++) {
        uint32_t table = 0;
        const char *name = pages->name;
        while (pages->table && (name = view_table_name(workspace->original, table)) &&
               strcmp(name, pages->table) != 0)
            table++;
        if (name)
            book_add(book, pages, table);
    }
    return book;
}

void book_destroy(void *opaque)
{
    struct book *book = opaque;
    for (size_t i = 0; i < book->count; i++)
        sheet_free(&book->pages[i].sheet);
    free(book->pages);
    free(book->names);
    string_table_free(&book->texts);
    free(book);
}

static struct sheet *sheet_of(void *opaque)
{
    struct book *book = opaque;
    struct open_page *page = &book->pages[book->current];
    const bool is_new = !page->sheet.view;
    sheet_show(&page->sheet, book->workspace, page->kind.view,
               (struct view_options){ .table = page->table });
    if (is_new)
        page->sheet.first_column = page->kind.first_column;
    return &page->sheet;
}

void book_draw(void *opaque, struct area area)
{
    struct book *book = opaque;
    struct sheet *sheet = sheet_of(book);
    const struct book_page *kind = &book->pages[book->current].kind;
    sheet_hint(sheet, book->type->key,
               book->count > 1 ? book->names[(book->current + 1) % book->count] : NULL, NULL);
    book->tabs = area_take_top(&area, 1);
    sheet_draw_source(sheet, &area);
    if (kind->draw_details && sheet_row(sheet) && !sheet->shows_source)
        kind->draw_details(sheet->view, sheet_row(sheet), &area);
    sheet_draw(sheet, &book->tabs, area);
    pane_draw_kinds(book->tabs, book->names, book->count, book->current, -1);
}

void book_act(void *opaque, enum action action)
{
    struct book *book = opaque;
    if (action == ACT_NEXT_KIND)
        book->current = (book->current + 1) % book->count;
    else
        sheet_act(sheet_of(book), action);
}

void book_click(void *opaque, struct mouse mouse)
{
    struct book *book = opaque;
    if (!pane_click_kinds(book->tabs, book->names, book->count, &book->current, mouse))
        sheet_click(sheet_of(book), mouse);
}

void book_abandon(void *opaque)
{
    struct book *book = opaque;
    for (size_t i = 0; i < book->count; i++) /* a jump may have tried another */
        book->pages[i].sheet.is_spoilt = true;
}

bool book_search(void *book, const struct pattern *pattern, int direction)
{
    return sheet_search(sheet_of(book), pattern, direction);
}

void book_bookmark(void *book, bool returns)
{
    sheet_bookmark(sheet_of(book), returns);
}

struct subject book_subject(void *book)
{
    return sheet_subject(sheet_of(book));
}

/* A thread's row in a table of totals has nothing to do with a moment. */
static bool lacks_times(struct book *book, const struct subject *wanted)
{
    return wanted->has_time && wanted->thread_plus_one && book->pages[book->current].kind.table &&
           !sheet_subject(sheet_of(book)).has_time;
}

bool book_find(void *opaque, const char *view, const struct subject *wanted)
{
    struct book *book = opaque;
    const size_t before = book->current;
    for (book->current = 0; book->current < book->count; book->current++) {
        struct open_page *page = &book->pages[book->current];
        const bool was_open = page->sheet.view;
        if (strcmp(page->kind.view, view) != 0)
            continue;
        if (!lacks_times(book, wanted) && sheet_find(sheet_of(book), wanted))
            return true;
        if (!was_open) {
            sheet_free(&page->sheet);
            page->sheet = (struct sheet){ 0 };
        }
    }
    book->current = before;
    return false;
}

/* Code leads to the first row within it, or else within the nearest frame around it. */
static bool find_code(struct book *book, struct subject code)
{
    code.thread_plus_one = 0;
    code.is_only_there = false;
    while (code.scope && !sheet_find(sheet_of(book), &code))
        code = subject_around(book->workspace->profile, &code);
    return code.scope;
}

bool book_show(void *opaque, const struct subject *wanted)
{
    struct book *book = opaque;
    const size_t before = book->current;
    if (before && !book->pages[before].kind.table && !wanted->has_time &&
        (wanted->scope ? find_code(book, *wanted) : sheet_find(sheet_of(book), wanted)))
        return true;
    if (wanted->has_time && book_find(book, "table", wanted))
        return true;
    book->current = 0;
    if (!book->type->has_data(book->workspace) || find_code(book, *wanted))
        return true;
    book->current = before;
    return false;
}

void book_explain(void *book, struct buffer *out, unsigned width)
{
    sheet_explain(sheet_of(book), out, width);
}

void book_describe(void *book, struct request *request, struct lens *lens)
{
    (void)lens;
    request_view(request, sheet_of(book)->view, sheet_of(book)->view->root);
}
