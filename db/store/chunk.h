/* The coding of one chunk of a column. */
#ifndef DB_STORE_CHUNK_H
#define DB_STORE_CHUNK_H

#include <stdbool.h>
#include <zstd.h>

#include "common/buffer.h"

enum {
    CHUNK_ROWS = 16384,
    CHUNK_ENTRY_SIZE = 32, /* in the index */
    COLUMNS_FOOTER_SIZE = 24,
};

#define COLUMNS_MAGIC "tviewcol"

/* Flags. Without any, each value is a varint. */
enum coding {
    CODING_PLAIN = 0,
    CODING_DELTA = 1,      /* differences from the previous row */
    CODING_DICTIONARY = 2, /* one byte for each of the commonest values */
    CODING_FACTOR = 4,     /* with CODING_DELTA: the differences' common factor is stored once */
    CODING_ALL = 7,
};

/* Replaces the contents of `out`, which stays empty if all values are equal. Clobbers `values`. */
void chunk_encode(struct buffer *out, uint64_t *values, size_t count, unsigned coding,
                  ZSTD_CCtx *compressor);
/* values[0] is given. False unless the bytes are a chunk of exactly `count` rows. */
bool chunk_decode(uint64_t *values, size_t count, unsigned coding, const void *bytes, size_t size,
                  ZSTD_DCtx *decompressor);

#endif
