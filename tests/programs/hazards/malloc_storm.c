/*
 * Four threads allocate, resize and free each other's blocks; a profiler must keep contents,
 * alignment and usable size, and never allocate in a sample.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, SLOTS = 256, ROUNDS = 400000 };
static _Atomic(unsigned char *) slots[SLOTS];
static atomic_long faults;

static void *allocate(void *seed)
{
    uint32_t state = (uintptr_t)seed;
    for (int round = 0; round < ROUNDS; round++) {
        state = state * 1664525u + 1013904223u;
        size_t size = 64 * (1 + (state >> 26));
        unsigned char *block;
        if (round % 2) {
            block = calloc(1, size);
            faults += !block || block[size - 1] != 0;
        } else {
            block = aligned_alloc(64, size);
            faults += !block || (volatile uintptr_t){ (uintptr_t)block } % 64 != 0;
        }
        if (!block)
            break;
        faults += malloc_usable_size(block) < size;
        block[0] = 0x5a;
        if (round % 5 == 0 && !(block = realloc(block, 3 * size)))
            abort();
        block = atomic_exchange(&slots[(state >> 12) % SLOTS], block);
        faults += block && block[0] != 0x5a;
        free(block);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, allocate, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
    printf("%d blocks, %ld faults\n", THREADS * ROUNDS, (long)faults);
    return 0;
}
