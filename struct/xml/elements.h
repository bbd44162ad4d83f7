/*
 * The elements of an XML file, one after the other, in bounded memory and time. There is no
 * document type, and so there are no entities to expand or other files to fetch.
 */
#ifndef STRUCT_XML_ELEMENTS_H
#define STRUCT_XML_ELEMENTS_H

#include <stdbool.h>

#include "common/buffer.h"

enum { ELEMENT_LEVELS = 250 }; /* the root is at depth 0 */

struct element {
    const char *name;
    unsigned depth;
    /* For element_attribute. */
    const unsigned char **attributes;
    int attribute_count;
    struct buffer value;
};

/* "" if absent. Valid until the next is read. */
const char *element_attribute(struct element *element, const char *name);

/* Returns false to stop. */
typedef bool element_visitor(void *state, struct element *element);

struct elements_end {
    const char
        *fault; /* NULL if the file is sound up to its end, or to where the visitor stopped */
    int line;
};

struct elements_end elements_read(int fd, element_visitor *visit, void *state);

#endif
