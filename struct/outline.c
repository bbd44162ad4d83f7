#include "struct/outline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/file.h"
#include "struct/elf/binary.h"
#include "struct/source/statements.h"
#include "struct/xml/xml.h"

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

struct key_table outline_loop_files(const struct outline *outline)
{
    struct key_table files = { .key_size = sizeof(const char *) };
    for (size_t i = 0; i < outline->scope_count; i++)
        if (outline->scopes[i].kind == OUTLINE_LOOP)
            key_table_add(&files, (const void *)&outline->scopes[i].file);
    return files;
}

struct source_census outline_count_sources(const struct outline *outline, const char *binary)
{
    struct sources *sources = sources_create(binary);
    struct key_table files = outline_loop_files(outline);
    const char *const *paths = (const char *const *)files.keys;
    struct source_census census = { 0 };
    for (uint32_t i = 0; i < files.count; i++) {
        const enum source_state state = sources_state(sources, paths[i]);
        census.usable += state == SOURCE_USABLE;
        if (state == SOURCE_NEWER && !census.newer++)
            census.example = paths[i];
    }
    key_table_free(&files);
    sources_destroy(sources);
    return census;
}

static bool is_nameless(const struct outline_scope *function)
{
    char suffix[sizeof "+0x" + 16];
    snprintf(suffix, sizeof suffix, "+0x%" PRIx64, function->address);
    return path_has_suffix(function->name, suffix);
}

/* Among the functions that both have, how many more the first has a symbol for. */
static int64_t lead_in_names(const struct outline *outline, const struct outline *other)
{
    int64_t lead = 0;
    for (size_t i = 0; i < outline->scope_count; i++) {
        const struct outline_scope *own = &outline->scopes[i];
        const struct outline_span *span =
            own->kind == OUTLINE_FUNCTION ? outline_find(other, own->address) : NULL;
        if (!span)
            continue;
        const struct outline_scope *same = &other->scopes[span->scope];
        while (same->kind != OUTLINE_FUNCTION)
            same = &other->scopes[same->parent];
        lead += is_nameless(same) - is_nameless(own);
    }
    return lead;
}

bool outline_says_more(const struct outline *outline, const struct outline *other)
{
    if (outline->has_debug_info != other->has_debug_info)
        return outline->has_debug_info;
    const int64_t lead = outline->has_debug_info ? 0 : lead_in_names(outline, other);
    if (lead)
        return lead > 0;
    if (outline->warning_count != other->warning_count)
        return outline->warning_count < other->warning_count;
    return outline->source_count > other->source_count;
}

bool outline_is_full(const struct outline *outline, uint32_t source_count)
{
    return outline->has_debug_info && !outline->warning_count &&
           outline->source_count >= source_count;
}

bool outline_read_better(const char *path, struct outline **best, struct error *err)
{
    bool too_new;
    struct outline *found = xml_read_heading(path, &too_new, err);
    const bool may_be_better = found && !(*best && outline_is_full(*best, found->source_count));
    outline_destroy(found);
    found = may_be_better ? outline_read(path, err) : NULL;
    const bool is_better = found && (!*best || outline_says_more(found, *best));
    outline_destroy(is_better ? *best : found);
    if (is_better)
        *best = found;
    return is_better;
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
