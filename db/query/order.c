/* Sorts a view's rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/query/rows.h"

enum { MANY_ROWS = 500 };

const char *sort_key_name(enum sort_key key)
{
    static const char *const names[SORT_COLUMN + 1] = {
        [SORT_MIN] = "min", "mean",  "max",    "imbalance", "lost", "name", "body",
        "change",           "ratio", "strong", "weak"
    };
    return names[key];
}

struct keyed {
    struct row *row;
    bool is_empty; /* such rows come last, in either direction */
    long double number;
    const char *text;
};

static struct keyed key_of(struct view *view, struct row *row, struct arena *texts)
{
    const struct sort sort = view->sort;
    struct cell cell = sort.key == SORT_COLUMN ? view_cell(view, row, sort.index)
                       : sort.key == SORT_NAME ? text_cell(view_label(view, row).name)
                                               : view_value(view, row, sort);
    cell.real = sort.key == SORT_CHANGE ? fabs(cell.real) : cell.real;
    const bool is_real = cell.type == CELL_REAL || cell.type == CELL_SHARE;
    return (struct keyed){ row, cell.type == CELL_EMPTY,
                           is_real ? cell.real : (long double)cell.number / powl(10, cell.decimals),
                           cell.type == CELL_TEXT
                               ? arena_string(texts, cell.text, strlen(cell.text))
                               : "" };
}

/* Descending, which is the usual direction, means large numbers first and names from A on. */
static int compare_keyed(const void *left, const void *right, void *opaque)
{
    const struct keyed *a = left, *b = right;
    const struct sort *sort = opaque;
    if (a->row->group != b->row->group)
        return COMPARE(a->row->group, b->row->group);
    if (a->is_empty != b->is_empty)
        return COMPARE(a->is_empty, b->is_empty);
    const size_t cost = value_index(sort->metric, sort->cost), other = cost ^ 1;
    int order =
        a->number != b->number ? COMPARE(b->number, a->number) : strverscmp(a->text, b->text);
    if (!order && sort->key != SORT_COLUMN) {
        const size_t index = a->row->values[cost] != b->row->values[cost] ? cost : other;
        order = COMPARE(b->row->values[index], a->row->values[index]);
    }
    if (order)
        return sort->ascending ? -order : order;
    /* Scopes are in canonical order, so ties do not depend on what else was measured. */
    return a->row->scope != b->row->scope && sort->key != SORT_COLUMN
               ? COMPARE(a->row->scope, b->row->scope)
               : COMPARE(a->row->serial, b->row->serial);
}

void rows_sort(struct view *view, struct row **rows, size_t count)
{
    struct keyed *keys = memory_new(count, sizeof *keys);
    struct arena texts = { 0 };
    struct sort sort = view->sort;
    const bool is_own_order = view->type->shape == SHAPE_TABLE && sort.key != SORT_COLUMN;
    const bool needs_index = sort.key >= SORT_MIN && sort.key <= SORT_LOST && count > MANY_ROWS;
    if (needs_index)
        profile_index(view->profile, sort.metric);
    view->rows_to_sort = count;
    for (size_t i = 0; i < count; i++) {
        view->sorted_rows = i;
        keys[i] = is_own_order || sort.key == SORT_COST || !progress_show("sorting", i, count)
                      ? (struct keyed){ .row = rows[i], .text = "" }
                      : key_of(view, rows[i], &texts);
    }
    view->rows_to_sort = 0;
    if (needs_index && view->type->shape == SHAPE_LIST) /* each row now has its spread */
        profile_forget(view->profile);
    for (size_t i = 0; is_own_order && i < count; i++)
        keys[i].number = -(long double)rows[i]->serial;
    if (is_own_order)
        sort.key = SORT_COLUMN;
    qsort_r(keys, count, sizeof *keys, compare_keyed, &sort);
    for (size_t i = 0; i < count; i++)
        rows[i] = keys[i].row;
    arena_free(&texts);
    free(keys);
}
