/* Writes a structure file. libxml2's writer would take a quarter of an analysis's time. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/parallel.h"
#include "common/text.h"
#include "struct/digraph.h"
#include "struct/xml/xml.h"

enum { SPANS_PER_ELEMENT = 64, SCOPES_PER_PART = 2048, MOST_DIGITS = 20 };

struct document {
    const struct outline *outline;
    struct key_table files; /* pointers, since equal strings of an outline are the same string */
    struct digraph spans;   /* from each scope to its spans */
    struct buffer *parts;
    uint8_t **places; /* where each part goes in the end */
};

static void put(struct buffer *out, const char *text)
{
    buffer_add(out, text, strlen(text));
}

/* `before`, and then the number. */
static inline void put_digits(struct buffer *out, char before, uint64_t number, unsigned base)
{
    char *text = (char *)buffer_room(out, 1 + MOST_DIGITS);
    size_t length = 1;
    for (uint64_t rest = number; rest >= base; rest /= base)
        length++;
    out->size += 1 + length;
    for (*text = before; length; number /= base)
        text[length--] = "0123456789abcdef"[number % base];
}

/* `attribute` has a blank before it and `=` after it. */
static inline void put_number(struct buffer *out, const char *attribute, uint64_t number,
                              unsigned base)
{
    put(out, attribute);
    put_digits(out, '"', number, base);
    put(out, "\"");
}

static void put_text(struct buffer *out, const char *attribute, const char *text)
{
    if (!*text)
        return;
    put(out, attribute);
    put(out, "\"");
    text_xml(out, text);
    put(out, "\"");
}

static void put_place(const struct document *d, struct buffer *out, bool is_call, const char *file,
                      uint32_t line)
{
    if (*file)
        put_number(out, is_call ? " call-file=" : " file=", key_table_find(&d->files, &file) + 1,
                   10);
    if (line)
        put_number(out, is_call ? " call-line=" : " line=", line, 10);
}

static void put_tag(struct buffer *out, size_t depth, const char *opening, const char *name)
{
    memset(buffer_room(out, depth), ' ', depth);
    out->size += depth;
    put(out, opening);
    put(out, name);
}

static void declare_file(struct document *d, struct buffer *out, const char *file)
{
    const uint32_t known = d->files.count;
    if (!*file || key_table_add(&d->files, &file) < known)
        return;
    put_number(out, " <file id=", d->files.count, 10);
    put_text(out, " path=", file);
    put(out, "/>\n");
}

static void write_heading(struct document *d, struct buffer *out)
{
    const struct outline *outline = d->outline;
    put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<structure");
    put_number(out, " version=", XML_FORMAT_VERSION, 10);
    put_text(out, " id=", outline->id);
    put_text(out, " path=", outline->path);
    put_text(out, " debug-info=", outline->has_debug_info ? "yes" : "no");
    put_number(out, " sources=", outline->source_count, 10);
    put(out, ">\n");
    for (size_t i = 0; i < outline->warning_count; i++) {
        put(out, " <warning");
        put_text(out, " text=", outline->warnings[i]);
        put(out, "/>\n");
    }
    for (size_t i = 0; i < outline->scope_count; i++) {
        declare_file(d, out, outline->scopes[i].file);
        declare_file(d, out, outline->scopes[i].call_file);
    }
    for (size_t i = 0; i < outline->span_count; i++)
        if (!i || outline->spans[i].file != outline->spans[i - 1].file)
            declare_file(d, out, outline->spans[i].file);
}

static void write_code(const struct document *d, struct buffer *out, uint32_t scope, size_t depth)
{
    const struct outline_span *spans = d->outline->spans;
    const uint32_t *next = d->spans.targets + d->spans.first[scope];
    const uint32_t *stop = d->spans.targets + d->spans.first[scope + 1];
    while (next < stop) {
        const char *file = spans[*next].file;
        put_tag(out, depth, "<", "code");
        put_place(d, out, false, file, 0);
        put(out, " spans=");
        for (int n = 0; n < SPANS_PER_ELEMENT && next < stop && spans[*next].file == file; n++) {
            const struct outline_span *span = &spans[*next++];
            put_digits(out, n ? ' ' : '"', span->start, 16);
            put_digits(out, '+', span->end - span->start, 16);
            put_digits(out, ':', span->line, 10);
        }
        put(out, "\"/>\n");
    }
}

static void open_scope(const struct document *d, struct buffer *out, uint32_t number, size_t depth)
{
    const struct outline_scope *scope = &d->outline->scopes[number];
    put_tag(out, depth, "<", outline_kinds[scope->kind]);
    put_text(out, " name=", scope->name);
    put_place(d, out, false, scope->file, scope->line);
    put_place(d, out, true, scope->call_file, scope->call_line);
    put_number(out, " address=", scope->address, 16);
    if (scope->kind == OUTLINE_LOOP)
        put_number(out, " vector-bits=", scope->vector_bits, 10);
    put(out, ">\n");
    write_code(d, out, number, depth + 1);
}

static size_t part_start(const struct outline *outline, size_t part)
{
    size_t first = part * SCOPES_PER_PART;
    while (first < outline->scope_count && outline->scopes[first].kind != OUTLINE_FUNCTION)
        first++;
    return first < outline->scope_count ? first : outline->scope_count;
}

static void write_part(void *state, size_t part, unsigned worker)
{
    (void)worker;
    const struct document *d = state;
    const struct outline_scope *scopes = d->outline->scopes;
    const size_t end = part_start(d->outline, part + 1);
    struct buffer out = { 0 };
    for (size_t i = part_start(d->outline, part), depth = 0; i < end; i++) {
        open_scope(d, &out, i, ++depth);
        const uint32_t stays_open = i + 1 < end ? scopes[i + 1].parent : OUTLINE_NO_PARENT;
        for (uint32_t open = i; open != stays_open; open = scopes[open].parent) {
            put_tag(&out, depth--, "</", outline_kinds[scopes[open].kind]);
            put(&out, ">\n");
        }
    }
    d->parts[part] = out;
}

static void move_part(void *state, size_t part, unsigned worker)
{
    (void)worker;
    const struct document *d = state;
    if (d->parts[part].size)
        memcpy(d->places[part], d->parts[part].bytes, d->parts[part].size);
    buffer_free(&d->parts[part]);
}

/* Fresh memory costs more than filling it, so that is left to all threads too. */
static void join_parts(struct document *d, size_t count, unsigned jobs, struct buffer *out)
{
    static const char ending[] = "</structure>\n";
    out->capacity = out->size + sizeof ending;
    for (size_t i = 0; i < count; i++)
        out->capacity += d->parts[i].size;
    out->bytes = memory_resize(out->bytes, out->capacity, 1);
    d->places = memory_new(count, sizeof *d->places);
    for (size_t i = 0; i < count; i++) {
        d->places[i] = out->bytes + out->size;
        out->size += d->parts[i].size;
    }
    parallel_for(count, jobs, move_part, d);
    put(out, ending);
    free(d->places);
}

static struct digraph spans_by_scope(const struct outline *outline)
{
    struct edge *pairs = memory_new(outline->span_count, sizeof *pairs);
    for (uint32_t i = 0; i < outline->span_count; i++)
        pairs[i] = (struct edge){ outline->spans[i].scope, i };
    const struct digraph spans = digraph_create(outline->scope_count, pairs, outline->span_count);
    free(pairs);
    return spans;
}

void xml_write(const struct outline *outline, unsigned jobs, struct buffer *out)
{
    const size_t count = outline->scope_count / SCOPES_PER_PART + 1;
    struct document d = {
        .outline = outline,
        .files.key_size = sizeof(const char *),
        .spans = spans_by_scope(outline),
        .parts = memory_new(count, sizeof(struct buffer)),
    };
    write_heading(&d, out);
    parallel_for(count, jobs, write_part, &d);
    join_parts(&d, count, jobs, out);
    free(d.parts);
    key_table_free(&d.files);
    digraph_free(&d.spans);
}
