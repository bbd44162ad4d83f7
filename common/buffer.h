/* Growing bytes or text. A zeroed buffer is empty and ready. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

/* Makes room for `size` more bytes and returns where they go; the caller adds to `size`. */
uint8_t *buffer_room(struct buffer *b, size_t size);
void buffer_add(struct buffer *b, const void *bytes, size_t size);
/* With its zero byte, for cursor_string. */
void buffer_string(struct buffer *b, const char *text);
void buffer_varint(struct buffer *b, uint64_t value);
/* A little-endian number of 1 to 8 bytes. */
void buffer_fixed(struct buffer *b, uint64_t value, unsigned size);
void buffer_printf(struct buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The contents as a string, valid until the next change. */
char *buffer_text(struct buffer *b);
void buffer_free(struct buffer *b);

#endif
