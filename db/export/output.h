/* A file that is written as it grows. Writes do not fail; closing reports the first failure. */
#ifndef DB_EXPORT_OUTPUT_H
#define DB_EXPORT_OUTPUT_H

#include "common/buffer.h"
#include "common/error.h"

struct output {
    struct buffer pending; /* append here, and now and then call output_drain */
    int fd, failure;
    uint64_t written;
};

/* Creates a new file. */
struct output output_create(const char *path);
bool output_close(struct output *out, const char *name, struct error *err);
/* Writes what is pending, if that is much. */
void output_drain(struct output *out);
uint64_t output_position(const struct output *out);
/* Overwrites eight bytes, which one call appended, with a little-endian number. */
void output_patch(struct output *out, uint64_t position, uint64_t value);

#endif
