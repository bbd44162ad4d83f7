#include <inttypes.h>
#include <libxml/parser.h>
#include <libxml/xmlwriter.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "struct/flow/loops.h"
#include "struct/xml/xml.h"

enum { SPANS_PER_ELEMENT = 64 };

const char *const xml_kinds[3] = {
    [OUTLINE_FUNCTION] = "function",
    [OUTLINE_INLINE] = "inline",
    [OUTLINE_LOOP] = "loop",
};

void xml_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
}

struct writer {
    const struct outline *outline;
    xmlTextWriterPtr xml;
    struct key_table files; /* pointers, since equal strings of an outline are the same string */
    struct digraph spans;   /* from each scope to its spans */
    struct buffer text;
    bool failed;
};

static void start(struct writer *w, const char *element)
{
    w->failed |= xmlTextWriterStartElement(w->xml, BAD_CAST element) < 0;
}

static void end(struct writer *w)
{
    w->failed |= xmlTextWriterEndElement(w->xml) < 0;
}

static void put_text(struct writer *w, const char *name, const char *text)
{
    if (*text)
        w->failed |= xmlTextWriterWriteAttribute(w->xml, BAD_CAST name, BAD_CAST text) < 0;
}

static void put_number(struct writer *w, const char *name, const char *format, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, format, number);
    put_text(w, name, text);
}

static void put_line(struct writer *w, const char *name, uint32_t line)
{
    if (line)
        put_number(w, name, "%" PRIu64, line);
}

static void put_file(struct writer *w, const char *name, const char *file)
{
    if (*file)
        put_number(w, name, "%" PRIu64, key_table_find(&w->files, &file) + 1);
}

static void declare_file(struct writer *w, const char *file)
{
    const uint32_t known = w->files.count;
    if (!*file || key_table_add(&w->files, &file) < known)
        return;
    start(w, "file");
    put_file(w, "id", file);
    put_text(w, "path", file);
    end(w);
}

static void write_heading(struct writer *w)
{
    const struct outline *outline = w->outline;
    put_number(w, "version", "%" PRIu64, XML_FORMAT_VERSION);
    put_text(w, "id", outline->id);
    put_text(w, "path", outline->path);
    put_text(w, "debug-info", outline->has_debug_info ? "yes" : "no");
    for (size_t i = 0; i < outline->warning_count; i++) {
        start(w, "warning");
        put_text(w, "text", outline->warnings[i]);
        end(w);
    }
    for (size_t i = 0; i < outline->scope_count; i++) {
        declare_file(w, outline->scopes[i].file);
        declare_file(w, outline->scopes[i].call_file);
    }
    for (size_t i = 0; i < outline->span_count; i++)
        declare_file(w, outline->spans[i].file);
}

static void write_code(struct writer *w, uint32_t scope)
{
    const struct outline_span *spans = w->outline->spans;
    const uint32_t *next = w->spans.targets + w->spans.first[scope];
    const uint32_t *stop = w->spans.targets + w->spans.first[scope + 1];
    while (next < stop) {
        const char *file = spans[*next].file;
        w->text.size = 0;
        for (int n = 0; n < SPANS_PER_ELEMENT && next < stop && spans[*next].file == file; n++) {
            const struct outline_span *span = &spans[*next++];
            buffer_printf(&w->text, "%s%" PRIx64 "+%" PRIx64 ":%" PRIu32, n ? " " : "", span->start,
                          span->end - span->start, span->line);
        }
        start(w, "code");
        put_file(w, "file", file);
        put_text(w, "spans", buffer_text(&w->text));
        end(w);
    }
}

static void write_scopes(struct writer *w)
{
    const struct outline_scope *scopes = w->outline->scopes;
    uint32_t open = OUTLINE_NO_PARENT;
    for (uint32_t i = 0; i < w->outline->scope_count; open = i++) {
        for (; open != scopes[i].parent; open = scopes[open].parent)
            end(w);
        start(w, xml_kinds[scopes[i].kind]);
        put_text(w, "name", scopes[i].name);
        put_file(w, "file", scopes[i].file);
        put_line(w, "line", scopes[i].line);
        put_file(w, "call-file", scopes[i].call_file);
        put_line(w, "call-line", scopes[i].call_line);
        put_number(w, "address", "%" PRIx64, scopes[i].address);
        write_code(w, i);
    }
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

static int collect(void *out, const char *bytes, int size)
{
    buffer_add(out, bytes, (size_t)size);
    return size;
}

bool xml_write(const struct outline *outline, struct buffer *out, struct error *err)
{
    xml_start();
    xmlOutputBufferPtr sink = xmlOutputBufferCreateIO(collect, NULL, out, NULL);
    struct writer w = {
        .outline = outline,
        .xml = xmlNewTextWriter(sink),
        .files.key_size = sizeof(const char *),
        .spans = spans_by_scope(outline),
    };
    xmlTextWriterSetIndent(w.xml, 1);
    w.failed = xmlTextWriterStartDocument(w.xml, NULL, "UTF-8", NULL) < 0;
    start(&w, "structure");
    write_heading(&w);
    write_scopes(&w);
    w.failed |= xmlTextWriterEndDocument(w.xml) < 0;
    xmlFreeTextWriter(w.xml);
    key_table_free(&w.files);
    digraph_free(&w.spans);
    buffer_free(&w.text);
    return !w.failed || error_set(err, "%s: out of memory while writing XML", outline->path);
}
