/* The one checksum and hash of every file format: XXH3, compiled in so that nothing is linked. */
#ifndef COMMON_HASH_H
#define COMMON_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Async-signal-safe. Passing one result as the next `seed` hashes several pieces. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

static inline uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, strlen(text), seed);
}

#endif
