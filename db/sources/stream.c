#include "db/sources/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/progress.h"
#include "db/sources/limits.h"

enum { BLOCK_SIZE = 128 * 1024, MAGIC_SIZE = 4, GZIP_ONLY = 16 + MAX_WBITS };

struct stream {
    int fd;
    const char *name;
    struct error failure;
    uint64_t file_size, position; /* in the file; the size of a pipe is 0 */

    uint8_t raw[BLOCK_SIZE];
    size_t raw_start, raw_end;
    z_stream *gzip;
    ZSTD_DStream *zstd;
    bool is_in_frame; /* so that the file must not end here */
    uint64_t unpacked;

    struct buffer text;
    size_t start; /* of what is unread in `text` */
    bool is_started, is_finished, follows_return, is_unended;
    uint64_t line;
};

struct stream *stream_create(int fd, const char *name)
{
    struct stream *stream = memory_new(1, sizeof *stream);
    struct stat status;
    stream->fd = fd;
    stream->name = name;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        stream->file_size = (uint64_t)status.st_size;
    return stream;
}

void stream_destroy(struct stream *stream)
{
    if (!stream)
        return;
    close(stream->fd);
    if (stream->gzip)
        inflateEnd(stream->gzip);
    free(stream->gzip);
    ZSTD_freeDStream(stream->zstd);
    buffer_free(&stream->text);
    free(stream);
}

const struct error *stream_failure(const struct stream *stream)
{
    return *stream->failure.text ? &stream->failure : NULL;
}

static uint64_t bytes_used(const struct stream *stream)
{
    return stream->position - (stream->raw_end - stream->raw_start);
}

static void fail(struct stream *stream, const char *what, const char *why)
{
    if (!stream_failure(stream))
        error_format(&stream->failure, "%s: byte %" PRIu64 ": %s: %s", stream->name,
                     bytes_used(stream), what, why);
    stream->is_finished = true;
}

/* Appends to the raw bytes. False at the end of the file. */
static bool read_raw(struct stream *stream)
{
    if (stream->raw_start == stream->raw_end)
        stream->raw_start = stream->raw_end = 0;
    ssize_t got;
    do
        got = read(stream->fd, stream->raw + stream->raw_end, BLOCK_SIZE - stream->raw_end);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        fail(stream, "cannot be read", strerror(errno));
    if (got <= 0)
        return false;
    stream->raw_end += (size_t)got;
    stream->position += (uint64_t)got;
    if (stream->position <= stream->file_size)
        progress_show("reading", stream->position, stream->file_size);
    return true;
}

static void choose_decoder(struct stream *stream)
{
    while (stream->raw_end < MAGIC_SIZE && read_raw(stream)) {
    }
    const bool is_skippable_frame =
        (stream->raw[0] & 0xf0) == 0x50 && memcmp(stream->raw + 1, "\x2a\x4d\x18", 3) == 0;
    if (memcmp(stream->raw, "\x1f\x8b", 2) == 0) {
        stream->gzip = memory_new(1, sizeof *stream->gzip);
        if (inflateInit2(stream->gzip, GZIP_ONLY) != Z_OK)
            memory_exhausted();
    } else if (memcmp(stream->raw, "\x28\xb5\x2f\xfd", 4) == 0 || is_skippable_frame) {
        if (!(stream->zstd = ZSTD_createDStream()))
            memory_exhausted();
    }
}

/* Each of these uses some raw bytes, if there are any, and returns how many it wrote to `out`. */

static size_t decode_gzip(struct stream *stream, uint8_t *out)
{
    z_stream *gzip = stream->gzip;
    gzip->next_in = stream->raw + stream->raw_start;
    gzip->avail_in = (uInt)(stream->raw_end - stream->raw_start);
    gzip->next_out = out;
    gzip->avail_out = BLOCK_SIZE;
    const int result = inflate(gzip, Z_NO_FLUSH);
    stream->raw_start = stream->raw_end - gzip->avail_in;
    if (result == Z_OK || result == Z_STREAM_END)
        stream->is_in_frame = result == Z_OK;
    else if (result != Z_BUF_ERROR)
        fail(stream, "the gzip data is damaged", gzip->msg ? gzip->msg : zError(result));
    if (result == Z_STREAM_END) /* another member may follow */
        inflateReset(gzip);
    return BLOCK_SIZE - gzip->avail_out;
}

static size_t decode_zstd(struct stream *stream, void *out)
{
    ZSTD_inBuffer from = { stream->raw, stream->raw_end, stream->raw_start };
    ZSTD_outBuffer to = { out, BLOCK_SIZE, 0 };
    const size_t result = ZSTD_decompressStream(stream->zstd, &to, &from);
    if (from.pos > stream->raw_start || to.pos)
        stream->is_in_frame = result != 0;
    stream->raw_start = from.pos;
    if (ZSTD_isError(result))
        fail(stream, "the zstd data cannot be unpacked", ZSTD_getErrorName(result));
    return to.pos;
}

static size_t decode_plain(struct stream *stream, uint8_t *out)
{
    const size_t size = stream->raw_end - stream->raw_start;
    memcpy(out, stream->raw + stream->raw_start, size);
    stream->raw_start = stream->raw_end;
    return size;
}

/* Appends to the text, whose unread part may move. False at the end. */
static bool extend(struct stream *stream)
{
    struct buffer *text = &stream->text;
    if (stream->start) {
        text->size -= stream->start;
        memmove(text->bytes, text->bytes + stream->start, text->size);
        stream->start = 0;
    }
    while (!stream->is_finished) {
        uint8_t *out = buffer_room(text, BLOCK_SIZE + 1);
        const size_t size = stream->gzip   ? decode_gzip(stream, out)
                            : stream->zstd ? decode_zstd(stream, out)
                                           : decode_plain(stream, out);
        text->size += size;
        stream->unpacked += size;
        const uint64_t most = stream->zstd ? MOST_ZSTD_EXPANSION : MOST_GZIP_EXPANSION;
        if (stream->unpacked > SHORT_TEXT && stream->unpacked / most > bytes_used(stream))
            fail(stream,
                 stream->zstd ? "unpacks to over 5000 times its size"
                              : "unpacks to over 1000 times its size",
                 "if that is meant, unpack it first");
        if (size)
            return true;
        if (stream->raw_start < stream->raw_end || read_raw(stream))
            continue;
        if (stream->is_in_frame)
            fail(stream, "is cut short", "the compressed data ends early; copy the file again");
        stream->is_finished = true;
    }
    return false;
}

/* Of a byte-order mark. */
static size_t mark_size(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

const char *stream_head(struct stream *stream, size_t *size)
{
    if (!stream->is_started) {
        stream->is_started = true;
        choose_decoder(stream);
        while (stream->text.size < STREAM_HEAD_SIZE + MAGIC_SIZE && extend(stream)) {
        }
        stream->start = mark_size(buffer_text(&stream->text));
    }
    *size = stream->text.size - stream->start;
    return buffer_text(&stream->text) + stream->start;
}

const char *stream_block(struct stream *stream, size_t *size)
{
    stream_head(stream, size);
    if (!*size && !extend(stream))
        return NULL;
    const char *block = stream_head(stream, size);
    stream->start += *size;
    return block;
}

/* The unread text, with the length of its first line. NULL at the end. */
static char *find_line(struct stream *stream, size_t *length)
{
    size_t left;
    for (*length = 0;;) {
        char *line = (char *)stream_head(stream, &left);
        *length += strcspn(line + *length, "\r\n");
        if (*length < left || *length > LONGEST_LINE)
            return line;
        if (!extend(stream)) /* a failure may have cut the last line */
            return left && !stream_failure(stream) ? (char *)stream_head(stream, &left) : NULL;
    }
}

char *stream_line(struct stream *stream)
{
    size_t length;
    char *line = find_line(stream, &length);
    if (line && *line == '\n' && stream->follows_return) {
        stream->start++;
        line = find_line(stream, &length);
    }
    if (!line)
        return NULL;
    stream->line++;
    const bool is_last = stream->start + length == stream->text.size;
    if (length > LONGEST_LINE || (!line[length] && !is_last)) {
        stream_reject(stream, &stream->failure,
                      length > LONGEST_LINE ? "is longer than 16 MiB"
                                            : "has a zero byte, so this is not UTF-8 text");
        return NULL;
    }
    stream->is_unended = is_last;
    stream->follows_return = line[length] == '\r';
    stream->start += length + !is_last;
    while (length && (line[length - 1] == ' ' || line[length - 1] == '\t'))
        length--;
    line[length] = '\0';
    return line + mark_size(line); /* files may have been joined */
}

void stream_weigh(struct stream *stream, uint64_t items)
{
    if (items > FEW_ITEMS && items / MOST_ITEMS_PER_BYTE > bytes_used(stream))
        fail(stream, "packs over 20 contexts or samples into each byte",
             "if that is meant, unpack it first");
}

bool stream_line_is_unended(const struct stream *stream)
{
    return stream->is_unended;
}

bool stream_reject(const struct stream *stream, struct error *err, const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return error_set(err, "%s: line %" PRIu64 ": %s", stream->name, stream->line, cause);
}
