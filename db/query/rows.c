#include "db/query/rows.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/bulk.h"

struct row *row_create(struct view *view, struct row *parent, const struct row_key *key)
{
    struct row *row = arena_new(&view->arena, sizeof *row);
    *row =
        (struct row){ .parent = parent,
                      .kind = key->kind,
                      .values = arena_new(&view->arena, 2 * view->metric_count * sizeof(uint64_t)),
                      .scope = key->scope,
                      .call_file = key->call_file,
                      .call_line = key->call_line,
                      .subject = key->subject,
                      .serial = view->row_count++ };
    if (parent) {
        row->level = row->depth = parent->depth + 1;
        row->next_sibling = parent->newest_child;
        parent->newest_child = row;
        parent->has_children = true;
    }
    return row;
}

struct row *row_find(struct row_finder *finder, struct view *view, struct row *parent,
                     const struct row_key *key)
{
    const struct {
        uint32_t parent;
        struct row_key key;
    } whole = { parent->serial, *key };
    finder->keys.key_size = sizeof whole;
    const uint32_t number = key_table_add(&finder->keys, &whole);
    finder->rows = memory_grow(finder->rows, &finder->capacity, number + 1, sizeof *finder->rows);
    if (!finder->rows[number])
        finder->rows[number] = row_create(view, parent, key);
    return finder->rows[number];
}

void row_finder_free(struct row_finder *finder)
{
    key_table_free(&finder->keys);
    free(finder->rows);
}

struct row *row_find_call(struct row_finder *finder, struct view *view, struct row *parent,
                          const struct context *frame)
{
    const struct row_key key = { KIND_INLINE, frame->scope, frame->call_file, frame->call_line, 0 };
    struct row *row = row_find(finder, view, parent, &key);
    if (frame->kind == KIND_FUNCTION)
        row->kind = KIND_FUNCTION;
    return row;
}

struct row *row_find_function(struct row_finder *finder, struct view *view, struct row *parent,
                              const struct context *frame)
{
    return row_find_call(finder, view, parent,
                         &(struct context){ .kind = frame->kind, .scope = frame->scope });
}

void row_add_part(struct view *view, struct row *row, uint32_t context, bool is_outermost)
{
    struct part *part = arena_new(&view->arena, sizeof *part);
    *part = (struct part){ context, is_outermost, row->parts };
    row->parts = part;
}

void row_add(struct view *view, struct row *row, uint32_t context)
{
    const bool is_outermost = context >= row->covered_end;
    if (is_outermost)
        row->covered_end = database_context_end(view->db, context);
    row_add_part(view, row, context, is_outermost);
    if (view->bulk_notes)
        bulk_note(view, row, context, is_outermost);
    for (uint32_t metric = 0; !view->bulk_notes && metric < view->metric_count; metric++) {
        uint64_t *values = &row->values[value_index(metric, INCLUSIVE)];
        if (is_outermost)
            values[INCLUSIVE] += profile_inclusive(view->profile, metric, context);
        values[EXCLUSIVE] += profile_exclusive(view->profile, metric, context);
    }
}

struct row *table_add(struct view *view)
{
    struct row *row = row_create(view, view->root, &(struct row_key){ 0 });
    row->detail = arena_new(&view->arena, view->column_count * sizeof(struct cell));
    return row;
}

const char *view_keep(struct view *view, const char *text)
{
    return arena_string(&view->arena, text, strlen(text));
}

struct cell amount_cell(const struct view *view, uint32_t metric, uint64_t amount)
{
    const struct metric *about = &profile_overview(view->profile)->metrics[metric];
    return (struct cell){ .type = about->unavailable ? CELL_EMPTY : CELL_AMOUNT,
                          .number = amount,
                          .unit = about->unit,
                          .decimals = about->decimals };
}

struct cell mean_cell(const struct view *view, uint32_t metric, double amount)
{
    const struct metric *about = &profile_overview(view->profile)->metrics[metric];
    return (struct cell){ .type = about->unavailable ? CELL_EMPTY : CELL_REAL,
                          .real = amount / pow(10, about->decimals),
                          .unit = about->unit };
}

struct cell *table_add_about(struct view *view, size_t subject)
{
    struct row *row = table_add(view);
    row->subject = (uint32_t)subject;
    return row->detail;
}

void view_head(struct view *view, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    view->heading = view_keep(view, text);
    free(text);
}
