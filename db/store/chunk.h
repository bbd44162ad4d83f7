/* The coding of one chunk of a column. */
#ifndef DB_STORE_CHUNK_H
#define DB_STORE_CHUNK_H

#include <stdbool.h>
#include <zstd.h>

#include "common/buffer.h"

enum {
    CHUNK_ROWS = 16384, /* at most */
    SMALL_CHUNK_ROWS = 1024,
    LARGEST_STORED_CHUNK = 4 * 1024 * 1024, /* in bytes */
};

/* Flags. Without any, each value is a varint. */
enum coding {
    CODING_PLAIN = 0,
    CODING_DELTA = 1,      /* differences from the previous row */
    CODING_DICTIONARY = 2, /* one byte for each of the commonest values */
    CODING_FACTOR = 4,     /* with CODING_DELTA: the differences' common factor is stored once */
    CODING_SPLIT = 8,      /* instead of a dictionary: a byte for the size, and the low bits */
    CODING_ALL = 15,
    CODING_TRACE = 16, /* no flag: see trace_block.h. Higher ones are left for later releases */
};

/* What coding needs besides the values. Start zeroed, and use in one thread at a time. */
struct chunk_coder {
    bool favours_reading; /* leave out the entropy coding, whose tables are slow to read */
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    uint8_t *raw;
    struct chunk_word *words;
};

void chunk_coder_free(struct chunk_coder *coder);

/* Of the differences between neighbours; never 0. */
uint64_t chunk_common_factor(const uint64_t *values, size_t count);

/* Appends to `out`: nothing if all values are equal. Clobbers `values`. */
void chunk_encode(struct buffer *out, uint64_t *values, size_t count, unsigned coding,
                  struct chunk_coder *coder);
/* values[0] is given. False unless the bytes are a chunk of exactly `count` rows. */
bool chunk_decode(uint64_t *values, size_t count, unsigned coding, const void *bytes, size_t size,
                  struct chunk_coder *coder);

#endif
