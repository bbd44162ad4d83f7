/* Writes the command's results to files without losing what is there. */
#ifndef STRUCT_OUTPUT_H
#define STRUCT_OUTPUT_H

#include "common/buffer.h"
#include "struct/outline.h"

/* The caller frees both. */
struct saved {
    char *path;
    char *remark; /* what became of a file that was in the way, or NULL */
};

struct destination {
    const char *path;          /* NULL to have it chosen from the next two */
    const char *folder, *name; /* NULL for the current folder; the binary's name */
    unsigned jobs;
};

bool output_structure(const struct outline *outline, const struct destination *destination,
                      struct saved *saved, struct error *err);
/* Writes text or CSV. Replaces only a file that begins with `signature`, as `contents` do. */
bool output_printed(const char *path, const struct buffer *contents, const char *signature,
                    struct error *err);

#endif
