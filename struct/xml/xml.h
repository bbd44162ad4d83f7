/* The structure file, as docs/structure.md specifies it. outline.h declares the readers. */
#ifndef STRUCT_XML_XML_H
#define STRUCT_XML_XML_H

#include "common/buffer.h"
#include "struct/outline.h"

enum { XML_FORMAT_VERSION = 1 };

/* Appends the whole file to `out`. */
void xml_write(const struct outline *outline, unsigned jobs, struct buffer *out);
/*
 * Reads only the root element, into an outline with no scopes. NULL on failure, and then `*too_new`
 * says whether the file is of a later version.
 */
struct outline *xml_read_heading(const char *path, bool *too_new, struct error *err);

#endif
