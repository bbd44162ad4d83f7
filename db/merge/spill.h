/* A nameless file for what does not have to be in memory. Its first failure is kept. */
#ifndef DB_MERGE_SPILL_H
#define DB_MERGE_SPILL_H

#include "common/buffer.h"
#include "common/cursor.h"
#include "common/error.h"

struct spill {
    int fd, failure;
    uint64_t written;
    struct buffer pending; /* append to this */
};

/* Destroy it in any case. */
bool spill_create(struct spill *spill, const char *folder, struct error *err);
void spill_destroy(struct spill *spill);
void spill_flush(struct spill *spill);
/* Appends the bytes from `start` to `end`, which are flushed, to `out`; after a failure none. */
void spill_read(struct spill *spill, uint64_t start, uint64_t end, struct buffer *out);
bool spill_check(const struct spill *spill, const char *folder, struct error *err);

/* Where the next bytes go. Call it often: it flushes when enough is pending. */
static inline uint64_t spill_position(struct spill *spill)
{
    if (spill->pending.size >= 1024 * 1024)
        spill_flush(spill);
    return spill->written + spill->pending.size;
}

#endif
