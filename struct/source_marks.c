/* Each file with loops has a mark: the hash of its text, or UNREAD if it could not be used. */
#include "struct/source_marks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "struct/source/statements.h"

#define OPENING "<!--"
#define CLOSING "-->\n"
#define UNREAD "00000000"

enum { MARK_LENGTH = sizeof UNREAD - 1 };

static const char *mark_of(const char *path, char mark[sizeof UNREAD])
{
    snprintf(mark, sizeof UNREAD, "%08" PRIx32, (uint32_t)source_hash(path) | 1);
    return mark;
}

void source_marks_write(const struct outline *outline, const char *binary, struct buffer *xml)
{
    struct sources *sources = sources_create(binary);
    struct key_table files = outline_loop_files(outline);
    const char *const *paths = (const char *const *)files.keys;
    buffer_printf(xml, OPENING);
    for (uint32_t i = 0; i < files.count; i++) {
        char mark[sizeof UNREAD];
        const bool is_usable = sources_state(sources, paths[i]) == SOURCE_USABLE;
        buffer_add(xml, is_usable ? mark_of(paths[i], mark) : UNREAD, MARK_LENGTH);
    }
    buffer_printf(xml, CLOSING);
    key_table_free(&files);
    sources_destroy(sources);
}

static bool holds(const uint8_t *mark, const char *path, enum source_state state)
{
    char now[sizeof UNREAD];
    if (memcmp(mark, UNREAD, MARK_LENGTH) == 0)
        return state != SOURCE_USABLE;
    return state != SOURCE_USABLE || memcmp(mark, mark_of(path, now), MARK_LENGTH) == 0;
}

bool source_marks_hold(const struct outline *outline, const char *binary, const char *path)
{
    struct error ignored;
    struct mapped_file xml;
    if (!file_map(&xml, path, &ignored))
        return false;
    struct sources *sources = sources_create(binary);
    struct key_table files = outline_loop_files(outline);
    const char *const *paths = (const char *const *)files.keys;
    const size_t size = strlen(OPENING CLOSING) + (size_t)files.count * MARK_LENGTH;
    bool ok =
        size <= xml.size && memcmp(xml.bytes + xml.size - size, OPENING, strlen(OPENING)) == 0;
    for (size_t i = 0; ok && i < files.count; i++)
        ok = holds(xml.bytes + xml.size - size + strlen(OPENING) + i * MARK_LENGTH, paths[i],
                   sources_state(sources, paths[i]));
    key_table_free(&files);
    sources_destroy(sources);
    file_unmap(&xml);
    return ok;
}
