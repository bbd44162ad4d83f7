#include "common/arena.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { BLOCK_SIZE = 64 * 1024 };

struct arena_block {
    struct arena_block *older;
    char bytes[];
};

void *arena_new(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->newest || size > arena->size - arena->used) {
        arena->size = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct arena_block *block = memory_new(1, sizeof *block + arena->size);
        block->older = arena->newest;
        arena->newest = block;
        arena->used = 0;
    }
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

char *arena_string(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_new(arena, length + 1), text, length);
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (struct arena){ 0 };
}
