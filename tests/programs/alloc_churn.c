/* Does nothing but allocate and free, so that nearly all its time is in libc or in a collector. */
#include <stdlib.h>

enum { BLOCKS = 100, ROUNDS = 50000 };

static void *volatile blocks[BLOCKS];

__attribute__((noinline)) static void drop(void)
{
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < BLOCKS; i++)
            blocks[i] = malloc(24);
        drop();
    }
    return 0;
}
