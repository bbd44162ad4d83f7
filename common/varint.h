/* Writing the numbers that cursor_varint reads. Async-signal-safe. */
#ifndef COMMON_VARINT_H
#define COMMON_VARINT_H

#include <stdint.h>

enum { VARINT_MAX = 10 };

/* Returns the byte after the number. */
static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Makes a small two's-complement difference a small unsigned number, and back. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t coded)
{
    return coded >> 1 ^ (0 - (coded & 1));
}

#endif
