#include "db/export/output.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"

enum { DRAIN_SIZE = 256 * 1024 };

struct output output_create(const char *path)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (struct output){ .fd = fd, .failure = fd < 0 ? errno : 0 };
}

static void flush(struct output *out)
{
    if (!out->failure && !file_write_all(out->fd, out->pending.bytes, out->pending.size))
        out->failure = errno;
    out->written += out->pending.size;
    out->pending.size = 0;
}

bool output_close(struct output *out, const char *name, struct error *err)
{
    flush(out);
    buffer_free(&out->pending);
    if (out->fd >= 0 && close(out->fd) != 0 && !out->failure)
        out->failure = errno;
    return !out->failure ||
           error_set(err, "%s: cannot be written: %s", name, strerror(out->failure));
}

void output_drain(struct output *out)
{
    if (out->pending.size >= DRAIN_SIZE)
        flush(out);
}

uint64_t output_position(const struct output *out)
{
    return out->written + out->pending.size;
}

void output_patch(struct output *out, uint64_t position, uint64_t value)
{
    const uint64_t bytes = htole64(value);
    if (position >= out->written)
        memcpy(out->pending.bytes + (position - out->written), &bytes, sizeof bytes);
    else if (!out->failure && pwrite(out->fd, &bytes, sizeof bytes, (off_t)position) < 0)
        out->failure = errno;
}
