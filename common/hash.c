#include "common/hash.h"

#ifndef __clang_analyzer__ /* the library's code is not ours to lint */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}
