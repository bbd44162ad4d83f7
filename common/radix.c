#include "common/radix.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { MOST_BITS = 11 };

void radix_sort(struct keyed_value *items, struct keyed_value *spare, size_t count,
                unsigned ignored_bits)
{
    const unsigned bits = count < 1024 ? 6 : MOST_BITS;
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    struct keyed_value *from = items, *to = spare;
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= items[i].key ^ items->key;
    for (unsigned shift = ignored_bits; shift < 64 && varying >> shift; shift += bits) {
        size_t starts[(1 << MOST_BITS) + 1];
        shift += (unsigned)__builtin_ctzll(varying >> shift);
        memset(starts, 0, (mask + 2) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift & mask) + 1]++;
        for (size_t digit = 0; digit < mask; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < count; i++)
            to[starts[from[i].key >> shift & mask]++] = from[i];
        to = from;
        from = from == items ? spare : items;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

void radix_sort_items(void *items, size_t count, size_t size)
{
    if (count < 2)
        return;
    struct keyed_value *order = memory_resize(NULL, 2 * count, sizeof *order);
    char *unsorted = memcpy(memory_resize(NULL, count, size), items, count * size);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct keyed_value){ *(const uint64_t *)(unsorted + i * size), i };
    radix_sort(order, order + count, count, 0);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, unsorted + order[i].value * size, size);
    free(unsorted);
    free(order);
}
