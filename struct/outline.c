#include "struct/outline.h"

#include <stdlib.h>

#include "struct/elf/binary.h"
#include "struct/source/statements.h"

const char *const outline_kinds[3] = {
    [OUTLINE_FUNCTION] = "function",
    [OUTLINE_INLINE] = "inline",
    [OUTLINE_LOOP] = "loop",
};

void outline_destroy(struct outline *outline)
{
    if (!outline)
        return;
    free(outline->scopes);
    free(outline->spans);
    free(outline->warnings);
    string_table_free(&outline->strings);
    free(outline);
}

const struct outline_span *outline_find(const struct outline *outline, uint64_t address)
{
    const struct outline_span *spans = outline->spans;
    const size_t n = count_up_to(spans, outline->span_count, sizeof *spans, address);
    return n && address < spans[n - 1].end ? &spans[n - 1] : NULL;
}

struct source_census outline_count_sources(const struct outline *outline, const char *binary)
{
    struct sources *sources = sources_create(binary);
    struct key_table files = { .key_size = sizeof(const char *) };
    struct source_census census = { 0 };
    for (size_t i = 0; i < outline->scope_count; i++) {
        const struct outline_scope *scope = &outline->scopes[i];
        const uint32_t known = files.count;
        if (scope->kind != OUTLINE_LOOP ||
            key_table_add(&files, (const void *)&scope->file) < known)
            continue;
        const enum source_state state = sources_state(sources, scope->file);
        census.usable += state == SOURCE_USABLE;
        if (state == SOURCE_NEWER && !census.newer++)
            census.example = scope->file;
    }
    key_table_free(&files);
    sources_destroy(sources);
    return census;
}

bool outline_says_more(const struct outline *outline, const struct outline *other)
{
    if (outline->has_debug_info != other->has_debug_info)
        return outline->has_debug_info;
    if (outline->warning_count != other->warning_count)
        return outline->warning_count < other->warning_count;
    return outline->source_count > other->source_count;
}

bool outline_binary_id(const char *path, char id[MODULE_ID_SIZE], struct error *err)
{
    struct binary *binary = binary_open(path, err);
    if (!binary)
        return false;
    module_id(&binary->image, id);
    binary_close(binary);
    return true;
}
