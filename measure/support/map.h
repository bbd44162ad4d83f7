/* Hash tables whose items have their link in them. Several may share a key; the newest comes first.
 */
#ifndef MEASURE_SUPPORT_MAP_H
#define MEASURE_SUPPORT_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "measure/runtime/slots.h"

/* The first member of an item. */
struct link {
    uint64_t key;
    struct link *next;
};

/* A zeroed one is empty. */
struct map {
    struct link **buckets;
    size_t count;
    unsigned bits;
};

static inline struct link **map_bucket(const struct map *map, uint64_t key)
{
    return &map->buckets[key * 0x9e3779b97f4a7c15 >> (64 - map->bits)];
}

/* The first item from `link` on that has the key, or NULL. */
static inline void *map_next(struct link *link, uint64_t key)
{
    while (link && link->key != key)
        link = link->next;
    return link;
}

static inline void *map_find(const struct map *map, uint64_t key)
{
    return map->buckets ? map_next(*map_bucket(map, key), key) : NULL;
}

/* A new item of `size` bytes, zeroed but for its link. NULL without memory, which is noted. */
void *map_add(struct map *map, uint64_t key, size_t size);
/* Adds an item that has its key. False without memory. */
bool map_insert(struct map *map, struct link *item);
/* The item of that key, or else a new one. */
void *map_get(struct map *map, uint64_t key, size_t size);
/* The caller then frees it. */
void map_remove(struct map *map, struct link *item);
/* Frees the items too. */
void map_free(struct map *map);

/* Makes `*items` hold at least `size` bytes, and keeps its contents. False without memory. */
bool room_for(void **items, size_t *capacity, size_t size);

#endif
