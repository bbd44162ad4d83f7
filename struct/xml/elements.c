#include "struct/xml/elements.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

/* libxml2 compares each attribute of a tag with all the others. */
enum { LONGEST_TAG = 128 << 10, MOST_ATTRIBUTES = 64, BLOCK_SIZE = 16 << 10 };

/* How libxml2 lists an attribute. */
enum { NAME, PREFIX, VALUE = 3, VALUE_END, FIELDS };

#define MALFORMED "it is cut short, or is not well-formed XML in UTF-8"

struct parser {
    xmlParserCtxt *xml;
    element_visitor *visit;
    void *state;
    struct element element;
    size_t since_tag; /* bytes, in whole blocks */
    bool has_stopped;
    struct elements_end end;
};

const char *element_attribute(struct element *element, const char *name)
{
    const xmlChar **fields = element->attributes;
    for (int i = 0; i < element->attribute_count; i++, fields += FIELDS) {
        if (fields[PREFIX] || strcmp((const char *)fields[NAME], name) != 0)
            continue;
        element->value.size = 0;
        buffer_add(&element->value, fields[VALUE], (size_t)(fields[VALUE_END] - fields[VALUE]));
        return buffer_text(&element->value);
    }
    return "";
}

static void stop(struct parser *p, const char *fault)
{
    if (p->has_stopped)
        return;
    p->has_stopped = true;
    p->end = (struct elements_end){ fault, xmlSAX2GetLineNumber(p->xml) };
    xmlStopParser(p->xml);
}

static void on_start(void *opaque, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int count, int defaulted,
                     const xmlChar **attributes)
{
    (void)uri, (void)namespaces, (void)defaulted;
    struct parser *p = opaque;
    p->element.name = prefix ? "" : (const char *)name;
    p->element.attributes = attributes;
    p->element.attribute_count = count;
    if (p->element.depth == ELEMENT_LEVELS)
        stop(p, "elements nest more than 250 deep");
    else if (count + namespace_count > MOST_ATTRIBUTES)
        stop(p, "an element has more than 64 attributes");
    else if (!p->visit(p->state, &p->element))
        stop(p, NULL);
    p->element.depth++;
    p->since_tag = 0;
}

static void on_end(void *opaque, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    struct parser *p = opaque;
    p->element.depth--;
    p->since_tag = 0;
}

static void on_document_type(void *opaque, const xmlChar *name, const xmlChar *public_id,
                             const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    stop(opaque, "it has a document type");
}

static void ignore_error(void *opaque, const xmlError *error)
{
    (void)opaque, (void)error;
}

/* From the first bytes libxml2 would guess UTF-16 or EBCDIC, and then complain on stderr. */
static bool begins_as_utf8(const char *block, size_t size)
{
    return size >= 4 && (memcmp(block, "\xef\xbb\xbf<", 4) == 0 || (block[0] == '<' && block[1]));
}

/* An empty block is the end. */
static bool parse(const struct parser *p, const char *block, size_t size)
{
    xmlParseChunk(p->xml, block, (int)size, !size);
    return p->xml->wellFormed && !p->xml->disableSAX;
}

static void feed(struct parser *p, int fd)
{
    char block[BLOCK_SIZE];
    for (bool is_first = true; !p->has_stopped; is_first = false) {
        const ssize_t size = read(fd, block, sizeof block);
        p->since_tag += size > 0 ? (size_t)size : 0;
        if (size < 0)
            stop(p, "it cannot be read");
        else if ((is_first && !begins_as_utf8(block, (size_t)size)) ||
                 !parse(p, block, (size_t)size))
            stop(p, MALFORMED);
        else if (p->since_tag > LONGEST_TAG)
            stop(p, "a tag, with what comes before it, is longer than 128 KiB");
        else if (!size)
            stop(p, p->element.depth ? MALFORMED : NULL);
    }
}

struct elements_end elements_read(int fd, element_visitor *visit, void *state)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    /* The error's type is const only from libxml2 2.12 on. */
    xmlSAXHandler callbacks = { .initialized = XML_SAX2_MAGIC,
                                .startElementNs = on_start,
                                .endElementNs = on_end,
                                .internalSubset = on_document_type,
                                .serror = (xmlStructuredErrorFunc)ignore_error };
    struct parser p = { .visit = visit, .state = state };
    if (!(p.xml = xmlCreatePushParserCtxt(&callbacks, &p, NULL, 0, NULL)))
        memory_exhausted();
    /* NOENT resolves the five entities of XML itself. */
    xmlCtxtUseOptions(p.xml, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_IGNORE_ENC);
    feed(&p, fd);
    xmlFreeParserCtxt(p.xml);
    buffer_free(&p.element.value);
    return p.end;
}
