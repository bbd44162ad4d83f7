#include "db/query/source.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/text.h"
#include "db/query/line_costs.h"
#include "db/store/database.h"

enum { TAB_WIDTH = 8 };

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

bool source_add_costs(struct source_text *source, struct profile *profile, uint32_t metric,
                      enum effort effort)
{
    if (source->has_costs)
        return true;
    profile = profile_unfiltered(profile);
    if (progress_was_cancelled())
        return false;
    const uint64_t contexts = profile_overview(profile)->contexts;
    const uint32_t step = effort == IF_QUICK && contexts > LINE_COSTS_STEP ? 0 : LINE_COSTS_STEP;
    for (uint64_t done = 0; !line_costs_advance(profile, metric, step); done += step)
        if (effort != TO_THE_END || !progress_show("adding up lines", done, contexts))
            return false;
    for (uint32_t i = 0; i < source->line_count; i++)
        source->costs[i] = line_costs_of(profile, source->file, i + 1);
    return source->has_costs = true;
}

bool source_any(const struct profile *profile)
{
    return database_has_sources(profile_database(profile));
}

/* Whether there is any text. */
static bool find_text(struct source_text *source, struct database *db, uint32_t file,
                      const struct lens *lens)
{
    const char *measured = database_string(db, file);
    char *path = lens ? lens_remap(lens, measured) : memory_string(measured);
    struct mapped_file here;
    struct error absent;
    const bool is_here = file_map(&here, path, &absent) && here.size <= LARGEST_SOURCE;
    bool is_newer = false;
    const bool has_copy = file && database_source(db, file, &source->bytes, &is_newer);
    if (is_here && !has_copy) {
        buffer_add(&source->bytes, here.bytes, here.size);
        source->warning = "may differ from the file measured";
    } else if (is_newer) {
        source->warning = "newer than the binary; lines may be off";
    } else if (is_here && (here.size != source->bytes.size ||
                           memcmp(here.bytes, buffer_text(&source->bytes), here.size) != 0)) {
        source->warning = "as measured; the file has changed since";
    }
    source->path_here = is_here ? memory_string(path) : NULL;
    file_unmap(&here);
    free(path);
    return is_here || has_copy;
}

bool source_exists(struct profile *profile, uint32_t file, const struct lens *lens)
{
    struct source_text *source = memory_new(1, sizeof *source);
    const bool exists = find_text(source, profile_database(profile), file, lens);
    source_close(source);
    return exists;
}

struct source_place source_place_of(struct profile *profile, uint32_t at, const struct lens *lens)
{
    struct database *db = profile_database(profile);
    for (; at; at = database_context(db, at).parent) {
        const struct context context = database_context(db, at);
        const struct scope scope = database_scope(db, context.scope);
        const bool is_own = context.kind == KIND_LINE && scope.line;
        const uint32_t file = is_own ? scope.file : context.call_file;
        if (file && source_exists(profile, file, lens))
            return (struct source_place){ file, is_own ? scope.line : context.call_line,
                                          database_string(db, file) };
    }
    return (struct source_place){ 0 };
}

void source_expand_tabs(struct buffer *out, const char *line)
{
    for (size_t length, stop = 0; *line; line += length) {
        length = strcspn(line, "\t");
        buffer_add(out, line, length);
        if (line[length] == '\t') {
            const size_t past_stop = text_width(buffer_text(out) + stop) % TAB_WIDTH;
            buffer_printf(out, "%*s", (int)(TAB_WIDTH - past_stop), "");
            stop = out->size;
            length++;
        }
    }
}

struct source_text *source_open(struct profile *profile, uint32_t file, const struct lens *lens)
{
    struct source_text *source = memory_new(1, sizeof *source);
    if (!find_text(source, profile_database(profile), file, lens)) {
        source_close(source);
        return NULL;
    }
    split_lines(source);
    source->costs = memory_new(source->line_count, sizeof *source->costs);
    source->file = file;
    return source;
}

void source_close(struct source_text *source)
{
    if (!source)
        return;
    buffer_free(&source->bytes);
    free(source->path_here);
    free(source->lines);
    free(source->costs);
    free(source);
}
