#include "common/xml_reader.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"

/* How libxml2 lists an attribute. */
enum { NAME, PREFIX, VALUE = 3, VALUE_END, FIELDS };

/* libxml2's time grows with the square of the names, and of a document type's length. */
enum { MOST_NAMES = 10000, LONGEST_PROLOG = 64 * 1024, PROLOG_PIECE = 4096 };

struct xml_reader {
    xmlParserCtxt *parser;
    struct xml_rules rules;
    struct xml_handler handler;
    struct xml_outcome outcome;
    bool has_begun, has_stopped;
    struct buffer attributes; /* names and values in turn, each with its zero byte */
    size_t elements, bytes_since_tag;
    unsigned depth;
    /* Of the bytes that libxml2 has yet to see. */
    bool is_in_tag;
    char quote;
    unsigned quotes_in_tag;
};

size_t xml_element_count(const struct xml_reader *reader)
{
    return reader->elements;
}

unsigned xml_depth(const struct xml_reader *reader)
{
    return reader->depth;
}

static const char *find_attribute(const struct xml_reader *reader, const char *name)
{
    for (size_t at = 0; at < reader->attributes.size;) {
        const char *key = (const char *)reader->attributes.bytes + at, *value = strchr(key, 0) + 1;
        if (strcmp(key, name) == 0)
            return value;
        at += (size_t)(value - key) + strlen(value) + 1;
    }
    return NULL;
}

bool xml_has_attribute(const struct xml_reader *reader, const char *name)
{
    return find_attribute(reader, name);
}

const char *xml_attribute(const struct xml_reader *reader, const char *name)
{
    const char *value = find_attribute(reader, name);
    return value ? value : "";
}

void xml_stop(struct xml_reader *reader)
{
    if (!reader->has_stopped)
        reader->outcome.line = xmlSAX2GetLineNumber(reader->parser);
    reader->has_stopped = true;
}

void xml_reject(struct xml_reader *reader, const char *format, ...)
{
    if (reader->has_stopped)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->outcome.fault, sizeof reader->outcome.fault, format, arguments);
    va_end(arguments);
    xml_stop(reader);
}

static void reject_malformed(struct xml_reader *reader, const char *cause)
{
    reader->outcome.is_malformed |= !reader->has_stopped;
    xml_reject(reader, "the XML is damaged or cut short%s%.*s", *cause ? ": " : "",
               (int)strcspn(cause, "\n"), cause);
}

static void reject_attributes(struct xml_reader *reader)
{
    xml_reject(reader, "an element has more than %u attributes", reader->rules.most_attributes);
}

static void keep_attributes(struct buffer *out, const xmlChar **fields, int count)
{
    out->size = 0;
    for (int i = 0; i < count; i++, fields += FIELDS) {
        if (fields[PREFIX])
            continue;
        buffer_add(out, fields[NAME], strlen((const char *)fields[NAME]) + 1);
        buffer_add(out, fields[VALUE], (size_t)(fields[VALUE_END] - fields[VALUE]));
        buffer_add(out, "", 1);
    }
}

static void on_start(void *opaque, const xmlChar *element, const xmlChar *prefix,
                     const xmlChar *uri, int namespace_count, const xmlChar **namespaces, int count,
                     int defaulted, const xmlChar **attributes)
{
    (void)uri, (void)namespaces;
    struct xml_reader *reader = opaque;
    if (reader->depth == reader->rules.levels)
        xml_reject(reader, "elements are nested more than %u deep", reader->rules.levels);
    if ((unsigned)count > reader->rules.most_attributes)
        reject_attributes(reader);
    if (namespace_count || prefix)
        xml_reject(reader, "it uses a namespace");
    keep_attributes(&reader->attributes, attributes, count - defaulted);
    if (!reader->has_stopped)
        reader->handler.start(reader->handler.state, reader, (const char *)element);
    reader->elements++;
    reader->depth++;
    reader->bytes_since_tag = 0;
    if (reader->has_stopped)
        xmlStopParser(reader->parser);
}

static void on_end(void *opaque, const xmlChar *element, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    struct xml_reader *reader = opaque;
    reader->depth--;
    reader->bytes_since_tag = 0;
    if (!reader->has_stopped && reader->handler.end)
        reader->handler.end(reader->handler.state, (const char *)element);
}

static void on_document_type(void *opaque, const xmlChar *name, const xmlChar *public_id,
                             const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    struct xml_reader *reader = opaque;
    xml_reject(reader, "it has a document type");
    xmlStopParser(reader->parser);
}

static void
on_entity(void *opaque, const xmlChar *name, int type, const xmlChar *public_id,
          const xmlChar *system_id,
          xmlChar *content) /* NOLINT(readability-non-const-parameter): libxml2's type */
{
    (void)type, (void)public_id, (void)system_id, (void)content;
    struct xml_reader *reader = opaque;
    xml_reject(reader, "it declares the entity '%.40s'", name);
    xmlStopParser(reader->parser);
}

static void on_error(void *opaque, const xmlError *error)
{
    if (error->level == XML_ERR_FATAL && error->message)
        reject_malformed(opaque, error->message);
}

struct xml_reader *xml_reader_create(const struct xml_rules *rules, struct xml_handler handler)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    /* The error's type is const only from libxml2 2.12 on. */
    xmlSAXHandler callbacks = { .initialized = XML_SAX2_MAGIC,
                                .startElementNs = on_start,
                                .endElementNs = on_end,
                                .internalSubset =
                                    rules->allows_document_type ? NULL : on_document_type,
                                .entityDecl = on_entity,
                                .serror = (xmlStructuredErrorFunc)on_error };
    struct xml_reader *reader = memory_new(1, sizeof *reader);
    reader->rules = *rules;
    reader->handler = handler;
    if (!(reader->parser = xmlCreatePushParserCtxt(&callbacks, reader, NULL, 0, NULL)))
        memory_exhausted();
    /* NOENT resolves the five entities of XML itself. HUGE leaves the limits to the rules. */
    xmlCtxtUseOptions(reader->parser,
                      XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
    return reader;
}

/*
 * How many of the bytes libxml2 may see: those before a zero byte, or before one attribute too
 * many, since it compares them all before it tells of any.
 */
static size_t screen(struct xml_reader *reader, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const char c = bytes[i];
        if (!c)
            return i;
        if (c == '<') {
            reader->is_in_tag = true;
            reader->quote = 0;
            reader->quotes_in_tag = 0;
        } else if (reader->quote) {
            reader->quote = (char)(c == reader->quote ? 0 : reader->quote);
        } else if (c == '>') {
            reader->is_in_tag = false;
        } else if (reader->is_in_tag && (c == '"' || c == '\'')) {
            reader->quote = c;
            if (++reader->quotes_in_tag > reader->rules.most_attributes)
                return i;
        }
    }
    return size;
}

static void parse(struct xml_reader *reader, const char *bytes, size_t size)
{
    const size_t harmless = screen(reader, bytes, size);
    reader->bytes_since_tag += size;
    if (harmless)
        xmlParseChunk(reader->parser, bytes, (int)harmless, false);
    if (!reader->parser->wellFormed || reader->parser->disableSAX)
        reject_malformed(reader, "");
    if (harmless < size && bytes[harmless])
        reject_attributes(reader);
    else if (harmless < size)
        reject_malformed(reader, "a zero byte follows, which is no UTF-8 text");
    if (reader->rules.allows_document_type && !reader->elements &&
        reader->bytes_since_tag > LONGEST_PROLOG)
        xml_reject(reader, "more than %d KiB come before the first element", LONGEST_PROLOG / 1024);
    const unsigned kib = reader->rules.longest_tag_kib;
    if (reader->bytes_since_tag > kib * (size_t)1024)
        xml_reject(reader, "a tag, with what comes before it, is longer than %u %s",
                   kib % 1024 ? kib : kib / 1024, kib % 1024 ? "KiB" : "MiB");
    if (xmlDictSize(reader->parser->dict) > MOST_NAMES)
        xml_reject(reader, "there are more than %d kinds of element and attribute", MOST_NAMES);
}

bool xml_reader_feed(struct xml_reader *reader, const char *bytes, size_t size)
{
    /* From other first bytes libxml2 would guess an encoding. The last starts a byte order mark. */
    if (size && !reader->has_begun && !strchr("< \t\r\n\xef", *bytes))
        reject_malformed(reader, "it does not start as XML in UTF-8 does");
    reader->has_begun |= size > 0;
    for (size_t piece; size && !reader->has_stopped; bytes += piece, size -= piece) {
        piece = reader->elements || size < PROLOG_PIECE ? size : PROLOG_PIECE;
        parse(reader, bytes, piece);
    }
    return !reader->has_stopped;
}

struct xml_outcome xml_reader_finish(struct xml_reader *reader)
{
    if (!reader->has_stopped && (xmlParseChunk(reader->parser, NULL, 0, true) ||
                                 !reader->parser->wellFormed || reader->depth || !reader->elements))
        reject_malformed(reader, "");
    xml_stop(reader);
    const struct xml_outcome outcome = reader->outcome;
    xmlFreeDoc(reader->parser->myDoc);
    xmlFreeParserCtxt(reader->parser);
    buffer_free(&reader->attributes);
    free(reader);
    return outcome;
}
