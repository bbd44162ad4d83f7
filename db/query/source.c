#include "db/query/source.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/store/database.h"

static void split_lines(struct source_text *source)
{
    char *text = buffer_text(&source->bytes), *const end = text + source->bytes.size;
    size_t capacity = 0;
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (text < end) {
        char *stop = memchr(text, '\n', (size_t)(end - text));
        if (!stop)
            stop = end;
        stop[stop > text && stop[-1] == '\r' ? -1 : 0] = '\0';
        source->lines = memory_grow(source->lines, &capacity, source->line_count + 1, sizeof text);
        source->lines[source->line_count++] = text;
        text = stop + 1;
    }
}

static void add_costs(struct source_text *source, struct profile *profile, uint32_t file,
                      uint32_t metric)
{
    struct database *db = profile_database(profile);
    uint32_t *covered_end = memory_new(source->line_count, sizeof *covered_end);
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++) {
        const uint32_t kind = database_context_kind(db, at);
        if (kind != KIND_LINE && !kind_is_frame(kind))
            continue;
        const struct context context = database_context(db, at);
        const struct scope where = kind == KIND_LINE ? database_scope(db, context.scope)
                                                     : (struct scope){ .file = context.call_file,
                                                                       .line = context.call_line };
        const uint32_t index = where.line - 1;
        if (where.file != file || index >= source->line_count || at < covered_end[index])
            continue;
        covered_end[index] = database_context_end(db, at);
        source->costs[index] += profile_inclusive(profile, metric, at);
    }
    free(covered_end);
}

bool source_any(const struct profile *profile)
{
    return database_has_sources(profile_database(profile));
}

struct source_text *source_open(struct profile *profile, uint32_t file, uint32_t metric)
{
    struct source_text *source = memory_new(1, sizeof *source);
    if (!database_source(profile_database(profile), file, &source->bytes)) {
        source_close(source);
        return NULL;
    }
    split_lines(source);
    source->costs = memory_new(source->line_count, sizeof *source->costs);
    add_costs(source, profile, file, metric);
    return source;
}

void source_close(struct source_text *source)
{
    if (!source)
        return;
    buffer_free(&source->bytes);
    free(source->lines);
    free(source->costs);
    free(source);
}
