#include "db/sources/hpctoolkit/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "db/sources/limits.h"

/* How libxml2 lists an attribute. */
enum { NAME, VALUE = 3, VALUE_END, FIELDS };

/* libxml2's time grows with the square of each of these. */
enum { MOST_ATTRIBUTES = 256, MOST_NAMES = 10000, LONGEST_PROLOG = 64 * 1024, PROLOG_PIECE = 4096 };

struct xml_reader {
    xmlParserCtxt *parser;
    struct xml_handler handler;
    const char *name;
    struct error *err;
    bool failed;
    struct buffer attributes; /* names and values in turn, each with its zero byte */
    size_t elements, depth;
    size_t bytes_since_element, quotes_in_tag;
};

void xml_reject(struct xml_reader *reader, const char *format, ...)
{
    if (reader->failed)
        return;
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_format(reader->err, "%s: line %d: %s", reader->name, xmlSAX2GetLineNumber(reader->parser),
                 cause);
    reader->failed = true;
}

const char *xml_attribute(const struct xml_reader *reader, const char *name)
{
    for (size_t at = 0; at < reader->attributes.size;) {
        const char *key = (const char *)reader->attributes.bytes + at, *value = strchr(key, 0) + 1;
        if (strcmp(key, name) == 0)
            return value;
        at += strlen(key) + strlen(value) + 2;
    }
    return "";
}

static void reject_attributes(struct xml_reader *reader)
{
    xml_reject(reader, "an element has more than %d attributes", MOST_ATTRIBUTES);
}

static void on_start(void *opaque, const xmlChar *element, const xmlChar *prefix,
                     const xmlChar *uri, int namespace_count, const xmlChar **namespaces, int count,
                     int defaulted, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespaces;
    struct xml_reader *reader = opaque;
    reader->attributes.size = reader->bytes_since_element = 0;
    for (int i = 0; i < count - defaulted; i++, attributes += FIELDS) {
        buffer_add(&reader->attributes, attributes[NAME], (size_t)xmlStrlen(attributes[NAME]) + 1);
        buffer_add(&reader->attributes, attributes[VALUE],
                   (size_t)(attributes[VALUE_END] - attributes[VALUE]));
        buffer_add(&reader->attributes, "", 1);
    }
    if (!reader->failed)
        reader->handler.start(reader->handler.state, reader, (const char *)element);
    reader->elements++;
    if (++reader->depth > DEEPEST_PATH)
        xml_reject(reader, "elements are nested more than %d deep", DEEPEST_PATH);
    if (count > MOST_ATTRIBUTES)
        reject_attributes(reader);
    if (namespace_count)
        xml_reject(reader, "it declares a namespace, which hpcprof never does");
    if (reader->failed)
        xmlStopParser(reader->parser);
}

static void on_end(void *opaque, const xmlChar *element, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    struct xml_reader *reader = opaque;
    reader->bytes_since_element = 0;
    reader->depth--;
    if (!reader->failed)
        reader->handler.end(reader->handler.state, (const char *)element);
}

static void
on_entity(void *opaque, const xmlChar *name, int type, const xmlChar *public_id,
          const xmlChar *system_id,
          xmlChar *content) /* NOLINT(readability-non-const-parameter): libxml2's type */
{
    (void)type, (void)public_id, (void)system_id, (void)content;
    struct xml_reader *reader = opaque;
    xml_reject(reader, "it declares the entity '%.40s', which hpcprof never does", name);
    xmlStopParser(reader->parser);
}

static void on_error(void *opaque, const xmlError *error)
{
    if (error->level == XML_ERR_FATAL && error->message)
        xml_reject(opaque, "the XML is damaged or cut short: %.*s\ncopy the file again",
                   (int)strcspn(error->message, "\n"), error->message);
}

/* Attributes are counted here, since libxml2 compares them all before it tells of any. */
static void screen(struct xml_reader *reader, const char *bytes, size_t size)
{
    size_t quotes = reader->quotes_in_tag;
    for (size_t i = 0; i < size && quotes <= 2 * MOST_ATTRIBUTES; i++)
        quotes = bytes[i] == '<' ? 0 : quotes + (bytes[i] == '"' || bytes[i] == '\'');
    reader->quotes_in_tag = quotes;
    reader->bytes_since_element += size;
    if (memchr(bytes, 0, size))
        xml_reject(reader, "a zero byte follows, so this is not UTF-8 text");
    if (quotes > 2 * MOST_ATTRIBUTES)
        reject_attributes(reader);
    if (!reader->elements && reader->bytes_since_element > LONGEST_PROLOG)
        xml_reject(reader, "more than 64 KiB come before the first element");
    if (reader->bytes_since_element > LONGEST_NAME)
        xml_reject(reader, "an element is longer than 4 MiB");
    if (xmlDictSize(reader->parser->dict) > MOST_NAMES)
        xml_reject(reader, "there are more than %d kinds of element and attribute", MOST_NAMES);
}

static void parse(struct xml_reader *reader, const char *bytes, size_t size)
{
    for (size_t piece; size && !reader->failed; bytes += piece, size -= piece) {
        piece = reader->elements || size < PROLOG_PIECE ? size : PROLOG_PIECE;
        screen(reader, bytes, piece);
        if (!reader->failed)
            xmlParseChunk(reader->parser, bytes, (int)piece, false);
    }
}

bool xml_stream(struct stream *stream, const char *name, struct xml_handler handler,
                struct error *err)
{
    /* The error's type is const only from libxml2 2.12 on. */
    xmlSAXHandler callbacks = { .initialized = XML_SAX2_MAGIC,
                                .startElementNs = on_start,
                                .endElementNs = on_end,
                                .entityDecl = on_entity,
                                .serror = (xmlStructuredErrorFunc)on_error };
    struct xml_reader reader = { .handler = handler, .name = name, .err = err };
    if (!(reader.parser = xmlCreatePushParserCtxt(&callbacks, &reader, NULL, 0, NULL)))
        memory_exhausted();
    /* NOENT resolves the five entities of XML itself. HUGE allows deep call paths. */
    xmlCtxtUseOptions(reader.parser,
                      XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
    size_t size;
    const char *block = stream_head(stream, &size);
    if (size && !strchr("< \t\r\n", *block)) /* or libxml2 would guess an encoding */
        xml_reject(&reader, "it does not start as XML in UTF-8 does");
    while (!reader.failed && (block = stream_block(stream, &size))) {
        parse(&reader, block, size);
        stream_weigh(stream, reader.elements);
    }
    if (stream_failure(stream) && !reader.failed)
        reader.failed = !error_set(err, "%s", stream_failure(stream)->text);
    if (!reader.failed &&
        (xmlParseChunk(reader.parser, NULL, 0, true) || !reader.parser->wellFormed))
        xml_reject(&reader, "the XML is damaged or cut short\ncopy the file again");
    xmlFreeDoc(reader.parser->myDoc);
    xmlFreeParserCtxt(reader.parser);
    buffer_free(&reader.attributes);
    return !reader.failed;
}
