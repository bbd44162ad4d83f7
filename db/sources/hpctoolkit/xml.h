/* Streams the elements of an XML file. No entity is expanded, and nothing else is opened. */
#ifndef DB_SOURCES_HPCTOOLKIT_XML_H
#define DB_SOURCES_HPCTOOLKIT_XML_H

#include "db/sources/stream.h"

struct xml_reader;

struct xml_handler {
    void (*start)(void *state, struct xml_reader *reader, const char *element);
    void (*end)(void *state, const char *element);
    void *state;
};

bool xml_stream(struct stream *stream, const char *name, struct xml_handler handler,
                struct error *err);

/* These are for `start`. An attribute is "" if it is missing, and valid until `start` returns. */
const char *xml_attribute(const struct xml_reader *reader, const char *name);
/* Ends the reading, with an error that names the line. */
void xml_reject(struct xml_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
