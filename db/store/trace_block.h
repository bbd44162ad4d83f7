/* The coding of one block of a thread's trace. docs/formats.md has the layout. */
#ifndef DB_STORE_TRACE_BLOCK_H
#define DB_STORE_TRACE_BLOCK_H

#include "db/store/chunk.h"

/* A symbol stands for a context or for idleness. The commonest have the lowest numbers. */
struct trace_block {
    size_t count;
    uint64_t times[CHUNK_ROWS], symbols[CHUNK_ROWS], metrics[CHUNK_ROWS], weights[CHUNK_ROWS];
};

/* Appends to `out`, and clobbers the block. */
void trace_block_encode(struct buffer *out, struct trace_block *block, struct chunk_coder *coder);
/* The count and the first time are given. Without `with_times` the other times are left out. */
bool trace_block_decode(struct trace_block *block, const void *bytes, size_t size, bool with_times,
                        struct chunk_coder *coder);

#endif
