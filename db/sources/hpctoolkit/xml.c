#include "db/sources/hpctoolkit/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"

/* How libxml2 lists an attribute. */
enum { NAME, VALUE = 3, VALUE_END, FIELDS };

struct xml_reader {
    xmlParserCtxt *parser;
    struct xml_handler handler;
    const char *name;
    struct error *err;
    bool failed;
    struct buffer attributes; /* names and values in turn, each with its zero byte */
    size_t bytes_since_element;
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

static void on_start(void *opaque, const xmlChar *element, const xmlChar *prefix,
                     const xmlChar *uri, int namespace_count, const xmlChar **namespaces, int count,
                     int defaulted, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces;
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
}

static void on_end(void *opaque, const xmlChar *element, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    struct xml_reader *reader = opaque;
    reader->bytes_since_element = 0;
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
    xmlCtxtUseOptions(reader.parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE);
    size_t size;
    for (const char *block; !reader.failed && (block = stream_block(stream, &size));) {
        if ((reader.bytes_since_element += size) > LONGEST_LINE)
            xml_reject(&reader, "an element is longer than 16 MiB");
        else
            xmlParseChunk(reader.parser, block, (int)size, false);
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
