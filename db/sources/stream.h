/* The bytes or lines of a file or a pipe, which may be compressed with gzip or zstd. */
#ifndef DB_SOURCES_STREAM_H
#define DB_SOURCES_STREAM_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum { STREAM_HEAD_SIZE = 256 * 1024 };

struct stream;

/* Takes over the descriptor. Errors name `name`, which must outlive the stream. */
struct stream *stream_create(int fd, const char *name);
void stream_destroy(struct stream *stream);
/* Reads do not fail, but end early. Check this at the end. */
const struct error *stream_failure(const struct stream *stream);

/*
 * Without using them up: the first STREAM_HEAD_SIZE bytes or more, unless there are fewer. They
 * follow any byte-order mark, and a zero byte follows them.
 */
const char *stream_head(struct stream *stream, size_t *size);
/* The next bytes, valid until the next read; NULL at the end. */
const char *stream_block(struct stream *stream, size_t *size);
/* The next line without its ending and trailing blanks, to be changed at will; NULL at the end. */
char *stream_line(struct stream *stream);
/* Tells how many contexts, samples or elements it has given. Reading fails if it is a bomb. */
void stream_weigh(struct stream *stream, uint64_t items);
/* Whether the file ended within the latest line. */
bool stream_line_is_unended(const struct stream *stream);
/* Fills in `err` with the latest line's number and the cause, and is false. */
bool stream_reject(const struct stream *stream, struct error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
