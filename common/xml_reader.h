/*
 * The elements of XML in UTF-8, one after the other, in bounded memory and time. No entity but
 * XML's own is expanded, and nothing else is opened. Namespaces are refused.
 */
#ifndef COMMON_XML_READER_H
#define COMMON_XML_READER_H

#include <stdbool.h>
#include <stddef.h>

struct xml_reader;

struct xml_rules {
    unsigned levels;          /* of elements, one within the other */
    unsigned most_attributes; /* libxml2 compares each of a tag with all the others */
    unsigned longest_tag_kib; /* with the text and comments before it */
    bool allows_document_type;
};

struct xml_handler {
    void (*start)(void *state, struct xml_reader *reader, const char *element);
    void (*end)(void *state, const char *element); /* or NULL */
    void *state;
};

struct xml_outcome {
    char fault[512]; /* empty if the file is sound up to its end, or to xml_stop */
    int line;
    bool is_malformed; /* as against sound XML that was refused */
};

struct xml_reader *xml_reader_create(const struct xml_rules *rules, struct xml_handler handler);
/* Takes the next bytes, up to 1 GiB. Returns whether it wants more. */
bool xml_reader_feed(struct xml_reader *reader, const char *bytes, size_t size);
/* Tells it that there are no more, and destroys it. */
struct xml_outcome xml_reader_finish(struct xml_reader *reader);
size_t xml_element_count(const struct xml_reader *reader);

/* The rest is for `start`. The root is at depth 0. */
unsigned xml_depth(const struct xml_reader *reader);
bool xml_has_attribute(const struct xml_reader *reader, const char *name);
/* "" if it is missing. Valid until `start` returns. */
const char *xml_attribute(const struct xml_reader *reader, const char *name);
/* These end the reading. The first to be called counts. */
void xml_stop(struct xml_reader *reader);
void xml_reject(struct xml_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
