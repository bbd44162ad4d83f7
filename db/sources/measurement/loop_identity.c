#include "db/sources/measurement/loop_identity.h"

#include <stdlib.h>

#include "common/memory.h"
#include "db/model.h"

uint64_t loop_distinction(const struct outline *outline, const struct outline_scope *loop)
{
    if (!loop->line)
        return loop->address;
    /* Loops that are nested on one line are different loops. */
    uint64_t depth = 0;
    for (const struct outline_scope *outer = &outline->scopes[loop->parent];
         outer->kind == OUTLINE_LOOP; outer = &outline->scopes[outer->parent])
        depth += outer->line == loop->line;
    return depth;
}

static uint32_t number_of(struct key_table *statements, const struct outline *outline,
                          const struct outline_scope *loop)
{
    const struct outline_scope *function = loop;
    while (function->kind == OUTLINE_LOOP)
        function = &outline->scopes[function->parent];
    const uint64_t key[] = { (uintptr_t)function->name, (uintptr_t)function->file,
                             (uintptr_t)loop->file, (uint64_t)function->line << 32 | loop->line,
                             loop_distinction(outline, loop) };
    statements->key_size = sizeof key;
    return key_table_add(statements, key);
}

uint16_t *loop_widths(const struct outline *outline, const uint64_t *addresses, size_t count)
{
    const struct outline_scope *scopes = outline->scopes;
    uint16_t *widths = memory_new(outline->scope_count, sizeof *widths);
    uint16_t *of_statement = memory_new(outline->scope_count, sizeof *of_statement);
    struct key_table statements = { 0 };
    for (size_t i = 0; i < count; i++) {
        const struct outline_span *span = outline_find(outline, addresses[i]);
        for (uint32_t at = span ? span->scope : OUTLINE_NO_PARENT;
             at != OUTLINE_NO_PARENT && !widths[at]; at = scopes[at].parent) {
            if (scopes[at].kind != OUTLINE_LOOP)
                continue;
            widths[at] = scopes[at].vector_bits ? scopes[at].vector_bits : WIDTH_SCALAR;
            of_statement[number_of(&statements, outline, &scopes[at])] |= widths[at];
        }
    }
    for (size_t i = 0; i < outline->scope_count; i++)
        if (widths[i])
            widths[i] = of_statement[number_of(&statements, outline, &scopes[i])];
    key_table_free(&statements);
    free(of_statement);
    return widths;
}
