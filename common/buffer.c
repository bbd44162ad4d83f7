#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/varint.h"

uint8_t *buffer_room(struct buffer *b, size_t size)
{
    if (!b->bytes || size > b->capacity - b->size)
        b->bytes = memory_grow(b->bytes, &b->capacity, b->size + size, 1);
    return b->bytes + b->size;
}

void buffer_add(struct buffer *b, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_room(b, size), bytes, size);
    b->size += size;
}

void buffer_string(struct buffer *b, const char *text)
{
    buffer_add(b, text, strlen(text) + 1);
}

void buffer_varint(struct buffer *b, uint64_t value)
{
    const uint8_t *end = varint_put(buffer_room(b, VARINT_MAX), value);
    b->size = (size_t)(end - b->bytes);
}

void buffer_fixed(struct buffer *b, uint64_t value, unsigned size)
{
    uint8_t *out = buffer_room(b, size);
    for (unsigned i = 0; i < size; i++)
        out[i] = (uint8_t)(value >> 8 * i);
    b->size += size;
}

void buffer_printf(struct buffer *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0)
        return;
    va_start(arguments, format);
    vsnprintf((char *)buffer_room(b, (size_t)length + 1), (size_t)length + 1, format, arguments);
    va_end(arguments);
    b->size += (size_t)length;
}

char *buffer_text(struct buffer *b)
{
    *buffer_room(b, 1) = '\0';
    return (char *)b->bytes;
}

void buffer_free(struct buffer *b)
{
    free(b->bytes);
    *b = (struct buffer){ 0 };
}
