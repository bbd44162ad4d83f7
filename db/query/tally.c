#include "db/query/tally.h"

#include <stdlib.h>

#include "common/memory.h"

void tally_add(struct tally *tally, uint32_t group, uint32_t item, uint64_t time)
{
    tally->keys.key_size = 2 * sizeof(uint32_t);
    const uint32_t number = key_table_add(&tally->keys, (uint32_t[]){ group, item });
    tally->times = memory_grow(tally->times, &tally->capacity, number + 1, sizeof time);
    tally->times[number] += time;
}

struct tally_entry tally_get(const struct tally *tally, uint32_t number)
{
    const uint32_t *key = (const uint32_t *)tally->keys.keys + 2 * (size_t)number;
    return (struct tally_entry){ key[0], key[1], tally->times[number] };
}

struct tally_entry tally_largest(const struct tally *tally)
{
    struct tally_entry largest = { 0 };
    for (uint32_t i = 0; i < tally->keys.count; i++)
        if (tally->times[i] > largest.time)
            largest = tally_get(tally, i);
    return largest;
}

void tally_free(struct tally *tally)
{
    key_table_free(&tally->keys);
    free(tally->times);
    *tally = (struct tally){ 0 };
}
