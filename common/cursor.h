/*
 * A bounds-checked reader of bytes. A read past the end, or of a malformed number, gives zero and
 * sets `failed` for good, so a caller may read a whole record and check once.
 */
#ifndef COMMON_CURSOR_H
#define COMMON_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){ bytes, (const uint8_t *)bytes + size, false };
}

static inline size_t cursor_left(const struct cursor *c)
{
    return (size_t)(c->end - c->at);
}

/* Steps over `size` bytes and returns their start, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *c, uint64_t size)
{
    if (size > cursor_left(c)) {
        c->at = c->end;
        c->failed = true;
        return NULL;
    }
    c->at += size;
    return c->at - size;
}

/* A little-endian number of 1 to 8 bytes. */
static inline uint64_t cursor_fixed(struct cursor *c, unsigned size)
{
    const uint8_t *bytes = cursor_take(c, size);
    uint64_t value = 0;
    while (bytes && size--)
        value = value << 8 | bytes[size];
    return value;
}

/* An unsigned LEB128 number. */
static inline uint64_t cursor_varint(struct cursor *c)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && c->at < c->end; shift += 7) {
        const uint8_t byte = *c->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    c->at = c->end;
    c->failed = true;
    return 0;
}

/* A string that ends in a zero byte, in place; "" on failure. */
static inline const char *cursor_string(struct cursor *c)
{
    const uint8_t *text = cursor_take(c, strnlen((const char *)c->at, cursor_left(c)) + 1);
    return text ? (const char *)text : "";
}

#endif
