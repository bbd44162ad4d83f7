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

/* Writes a structure file at `path`, or if that is NULL names it after `binary`. */
bool output_structure(const struct outline *outline, const char *binary, const char *path,
                      struct saved *saved, struct error *err);
/* Writes text or CSV. Replaces only a file that begins with `signature`, as `contents` do. */
bool output_listing(const char *path, const struct buffer *contents, const char *signature,
                    struct error *err);

#endif
