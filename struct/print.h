/* An outline as text for people, or as CSV for scripts. */
#ifndef STRUCT_PRINT_H
#define STRUCT_PRINT_H

#include "common/buffer.h"
#include "struct/outline.h"

struct printer {
    const char *name;      /* as given to --format */
    const char *signature; /* how its output always begins */
    /* Appends to `out`, which holds nothing but other outlines in this format. */
    void (*print)(const struct outline *outline, struct buffer *out);
};

/* NULL if there is none. */
const struct printer *printer_named(const char *name);

#endif
