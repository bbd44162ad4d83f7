#include "measure/support/map.h"

#include <stdlib.h>
#include <string.h>

#include "measure/runtime/process.h"

enum { FEWEST_BITS = 3 };

static void *noted(void *block)
{
    if (!block)
        process_note_uncounted();
    return block;
}

static bool grow(struct map *map)
{
    struct map larger = { NULL, map->count, map->buckets ? map->bits + 1 : FEWEST_BITS };
    larger.buckets = noted(calloc((size_t)1 << larger.bits, sizeof *larger.buckets));
    if (!larger.buckets)
        return false;
    /* A bucket splits into two that lie side by side, and its items keep their order. */
    for (size_t i = 0; map->buckets && i < (size_t)1 << map->bits; i++) {
        struct link **ends[] = { &larger.buckets[2 * i], &larger.buckets[2 * i + 1] };
        for (struct link *link = map->buckets[i]; link; link = link->next) {
            const bool is_odd = map_bucket(&larger, link->key) != &larger.buckets[2 * i];
            *ends[is_odd] = link;
            ends[is_odd] = &link->next;
        }
        *ends[0] = *ends[1] = NULL;
    }
    free(map->buckets);
    *map = larger;
    return true;
}

static inline bool make_room(struct map *map)
{
    return (map->buckets && map->count < (size_t)1 << (map->bits - 1)) || grow(map);
}

static inline void link_in(struct map *map, struct link *item)
{
    struct link **bucket = map_bucket(map, item->key);
    item->next = *bucket;
    *bucket = item;
    map->count++;
}

bool map_insert(struct map *map, struct link *item)
{
    if (!make_room(map))
        return false;
    link_in(map, item);
    return true;
}

void *map_add(struct map *map, uint64_t key, size_t size)
{
    struct link *item = make_room(map) ? noted(malloc(size)) : NULL;
    if (!item)
        return NULL;
    memset(item + 1, 0, size - sizeof *item); /* calloc has no cache for each thread */
    item->key = key;
    link_in(map, item);
    return item;
}

void *map_get(struct map *map, uint64_t key, size_t size)
{
    void *found = map_find(map, key);
    return found ? found : map_add(map, key, size);
}

void map_remove(struct map *map, struct link *item)
{
    struct link **place = map_bucket(map, item->key);
    while (*place != item)
        place = &(*place)->next;
    *place = item->next;
    map->count--;
}

void map_free(struct map *map)
{
    for (size_t i = 0; map->buckets && i < (size_t)1 << map->bits; i++) {
        for (struct link *link = map->buckets[i], *next; link; link = next) {
            next = link->next;
            free(link);
        }
    }
    free(map->buckets);
    *map = (struct map){ 0 };
}

bool room_for(void **items, size_t *capacity, size_t size)
{
    if (size <= *capacity)
        return true;
    void *larger = noted(realloc(*items, 2 * size));
    if (larger) {
        *items = larger;
        *capacity = 2 * size;
    }
    return larger != NULL;
}
