#include "db/merge/spill.h"

#include <errno.h>
#include <unistd.h>

#include "common/file.h"

bool spill_create(struct spill *spill, const char *folder, struct error *err)
{
    *spill = (struct spill){ .fd = file_create_nameless(folder, err) };
    spill->failure = spill->fd < 0 ? errno : 0;
    return spill->fd >= 0;
}

void spill_destroy(struct spill *spill)
{
    if (spill->fd >= 0)
        close(spill->fd);
    spill->fd = -1;
    buffer_free(&spill->pending);
}

void spill_flush(struct spill *spill)
{
    if (!spill->failure && !file_write_all(spill->fd, spill->pending.bytes, spill->pending.size))
        spill->failure = errno;
    spill->written += spill->pending.size;
    spill->pending.size = 0;
}

void spill_read(struct spill *spill, uint64_t start, uint64_t end, struct buffer *out)
{
    if (!spill->failure &&
        !file_read_at(spill->fd, buffer_room(out, end - start), end - start, start))
        spill->failure = errno;
    out->size += spill->failure ? 0 : end - start;
}

bool spill_check(const struct spill *spill, const char *folder, struct error *err)
{
    return !spill->failure ||
           error_set(err, "%s: cannot write there: %s", folder, strerror(spill->failure));
}
