#include "db/query/pile.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void *pile_get(struct pile *pile, const uint32_t key[4])
{
    pile->keys.key_size = 4 * sizeof *key;
    const uint32_t number = key_table_add(&pile->keys, key);
    pile->items = memory_grow(pile->items, &pile->capacity, number + 1, pile->size);
    return pile->items + number * pile->size;
}

void *pile_take(struct pile *pile, struct arena *arena, int (*compare)(const void *, const void *),
                size_t *count)
{
    void *items = arena_new(arena, (*count = pile_count(pile)) * pile->size);
    if (*count)
        memcpy(items, pile->items, *count * pile->size);
    memory_sort(items, *count, pile->size, compare);
    pile_free(pile);
    return items;
}

void pile_free(struct pile *pile)
{
    key_table_free(&pile->keys);
    free(pile->items);
    *pile = (struct pile){ .size = pile->size };
}
