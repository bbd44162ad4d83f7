/* Allocates at one line and one depth of the stack, by paths that differ only far out. */
#include <stdlib.h>

#define APART __attribute__((noinline))

static void *volatile block;

APART static void allocate(size_t size)
{
    block = malloc(size);
    free(block);
}

/* Its frame's size varies, so only a frame pointer leads past it. */
APART static void pad(size_t bytes, size_t size)
{
    volatile char padding[bytes];
    padding[0] = 0;
    allocate(size);
    padding[bytes - 1] = padding[0];
}

#define PATH(name, body)                                                                           \
    APART static void name(void)                                                                   \
    {                                                                                              \
        body;                                                                                      \
        block = (void *)name;                                                                      \
    }
PATH(left, pad(512, 1))
PATH(right, pad(512, 10))

static size_t depth;
PATH(inner, pad(512 - 16 * (depth % 8), 100))
PATH(outer, inner())

int main(void)
{
    for (depth = 0; depth < 1000; depth++) {
        left();
        left();
        right();
        outer();
    }
    return 0;
}
