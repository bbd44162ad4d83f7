/* What holds for every outline, for the unit tests and the fuzzers. */
#ifndef TESTS_UNIT_STRUCT_CHECKS_H
#define TESTS_UNIT_STRUCT_CHECKS_H

#include <string.h>

#include "common/file.h"
#include "struct/outline.h"
#include "struct/xml/xml.h"

static inline bool scopes_nest(const struct outline *outline)
{
    for (uint32_t i = 0; i < outline->scope_count; i++) {
        const struct outline_scope *scope = &outline->scopes[i];
        uint32_t open = i - 1;
        while (open != scope->parent && open != OUTLINE_NO_PARENT)
            open = outline->scopes[open].parent;
        if (open != scope->parent || (scope->kind == OUTLINE_LOOP) != !*scope->name ||
            (scope->kind == OUTLINE_FUNCTION) != (scope->parent == OUTLINE_NO_PARENT))
            return false;
    }
    return true;
}

static inline bool spans_are_found(const struct outline *outline)
{
    for (size_t i = 0; i < outline->span_count; i++) {
        const struct outline_span *span = &outline->spans[i];
        if (span->start >= span->end || span->scope >= outline->scope_count ||
            (i && span[-1].end > span->start) || outline_find(outline, span->start) != span ||
            outline_find(outline, span->end - 1) != span ||
            outline_find(outline, span->end) == span)
            return false;
    }
    return !outline_find(outline, UINT64_MAX);
}

static inline bool are_same_scope(const struct outline_scope *a, const struct outline_scope *b)
{
    return a->kind == b->kind && strcmp(a->name, b->name) == 0 && strcmp(a->file, b->file) == 0 &&
           a->line == b->line && strcmp(a->call_file, b->call_file) == 0 &&
           a->call_line == b->call_line && a->address == b->address &&
           a->vector_bits == b->vector_bits;
}

/* Does `whole` say the same about every address that `part` knows? */
static inline bool is_part_of(const struct outline *part, const struct outline *whole)
{
    for (size_t i = 0; i < part->span_count; i++) {
        const struct outline_span *a = &part->spans[i], *b = outline_find(whole, a->start);
        if (!b || a->start != b->start || a->end != b->end || a->line != b->line ||
            strcmp(a->file, b->file) != 0)
            return false;
        for (uint32_t x = a->scope, y = b->scope; x != OUTLINE_NO_PARENT;
             x = part->scopes[x].parent, y = whole->scopes[y].parent)
            if (!are_same_scope(&part->scopes[x], &whole->scopes[y]))
                return false;
    }
    return strcmp(part->id, whole->id) == 0;
}

static inline bool are_same_outline(const struct outline *a, const struct outline *b)
{
    bool same = a->scope_count == b->scope_count && a->span_count == b->span_count &&
                a->warning_count == b->warning_count && a->has_debug_info == b->has_debug_info &&
                a->source_count == b->source_count && strcmp(a->path, b->path) == 0;
    for (size_t i = 0; same && i < a->scope_count; i++)
        same = are_same_scope(&a->scopes[i], &b->scopes[i]) &&
               a->scopes[i].parent == b->scopes[i].parent;
    for (size_t i = 0; same && i < a->warning_count; i++)
        same = strcmp(a->warnings[i], b->warnings[i]) == 0;
    return same && is_part_of(a, b);
}

/* Writes it to `path` and reads it again. */
static inline bool survives_a_file(const struct outline *outline, const char *path, unsigned jobs)
{
    struct error err;
    struct buffer xml = { 0 };
    char id[MODULE_ID_SIZE];
    xml_write(outline, jobs, &xml);
    struct outline *copy =
        file_replace(path, xml.bytes, xml.size, &err) ? outline_read(path, &err) : NULL;
    const bool same = copy && are_same_outline(copy, outline) && outline_file_id(path, id, &err) &&
                      strcmp(id, outline->id) == 0;
    outline_destroy(copy);
    buffer_free(&xml);
    return same;
}

#endif
