#include "measure/runtime/lasting.h"

#include <stdatomic.h>

#include "measure/runtime/system.h"

enum { CHUNK_SIZE = 256 * 1024 };

struct chunk {
    _Atomic size_t used;
};

void *lasting_allocate(size_t size)
{
    static struct chunk *_Atomic current;
    size = (size + 7) / 8 * 8;
    if (size > CHUNK_SIZE / 4)
        return system_allocate(size);
    for (;;) {
        struct chunk *chunk = current;
        const size_t at = chunk ? atomic_fetch_add(&chunk->used, size) : CHUNK_SIZE;
        if (at + size <= CHUNK_SIZE - sizeof *chunk)
            return (char *)(chunk + 1) + at;
        struct chunk *fresh = system_allocate(CHUNK_SIZE);
        if (!fresh)
            return NULL;
        if (!atomic_compare_exchange_strong(&current, &chunk, fresh))
            system_free(fresh, CHUNK_SIZE);
    }
}
