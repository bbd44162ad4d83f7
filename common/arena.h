/* Many small objects that die together. A zeroed arena is empty and ready. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_block *newest;
    size_t used, size; /* of the newest block */
};

/* Zeroed and aligned to 8 bytes; never NULL. */
void *arena_new(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* A terminated copy of `length` bytes. */
char *arena_string(struct arena *arena, const char *text, size_t length);
void arena_free(struct arena *arena);

#endif
