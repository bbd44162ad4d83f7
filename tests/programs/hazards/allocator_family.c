/*
 * Allocates through every member of the malloc family, and frees on another thread and in a child;
 * alignment, usable size and contents must hold.
 */
#include "hazard.h"

#include <malloc.h>

enum { KINDS = 8, BLOCKS = 4000 };

static unsigned char *blocks[BLOCKS];

static void *allocate(int kind, size_t size, size_t *alignment)
{
    void *block = NULL;
    const size_t alignments[KINDS] = { 16, 16, 16, 64, 256, 1024, 4096, 4096 };
    *alignment = alignments[kind];
    switch (kind) {
    case 0:
        return calloc(size, 1);
    case 1:
        return realloc(malloc(1), size);
    case 2:
        return reallocarray(NULL, size, 1);
    case 3:
        return aligned_alloc(*alignment, size);
    case 4:
        return memalign(*alignment, size);
    case 5:
        return posix_memalign(&block, *alignment, size) == 0 ? block : NULL;
    default:
        return valloc(size);
    }
}

static void *fill(void *unused)
{
    for (int i = 0; i < BLOCKS; i++) {
        size_t size = 64 * (1 + i % 13), alignment;
        blocks[i] = allocate(i % KINDS, size, &alignment);
        REQUIRE(blocks[i] && (uintptr_t)blocks[i] % alignment == 0);
        REQUIRE(malloc_usable_size(blocks[i]) >= size);
        memset(blocks[i], i % 251, malloc_usable_size(blocks[i]));
    }
    return unused;
}

static void release(void)
{
    for (int i = 0; i < BLOCKS; i++) {
        REQUIRE(blocks[i][malloc_usable_size(blocks[i]) - 1] == i % 251);
        free(blocks[i]);
    }
}

int main(void)
{
    for (int round = 0; round < 10; round++) {
        finish(start(fill, NULL));
        const pid_t child = round ? -1 : fork();
        release();
        compute(0.02);
        if (child == 0)
            _exit(0);
        REQUIRE(round || exit_status(child) == 0);
    }
    puts("done");
    return 0;
}
