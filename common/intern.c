#include "common/intern.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "common/memory.h"

struct intern_slot {
    uint32_t hash;
    uint32_t number_plus_one; /* 0: free */
};

typedef bool key_equals(const void *table, uint32_t number, const void *key);

/* The slot that holds `key`, or the free one where it belongs. */
static inline struct intern_slot *probe(const struct intern_index *index, uint32_t hash,
                                        key_equals *equals, const void *table, const void *key)
{
    for (size_t at = hash;; at++) {
        struct intern_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->number_plus_one ||
            (slot->hash == hash && equals(table, slot->number_plus_one - 1, key)))
            return slot;
    }
}

static void make_room(struct intern_index *index, size_t count)
{
    if (count * 3 < index->capacity * 2)
        return;
    const size_t capacity = index->capacity ? index->capacity * 2 : 16;
    struct intern_slot *slots = memory_new(capacity, sizeof *slots);
    for (size_t i = 0; i < index->capacity; i++) {
        if (!index->slots[i].number_plus_one)
            continue;
        size_t at = index->slots[i].hash & (capacity - 1);
        while (slots[at].number_plus_one)
            at = (at + 1) & (capacity - 1);
        slots[at] = index->slots[i];
    }
    free(index->slots);
    *index = (struct intern_index){ slots, capacity };
}

static bool same_key(const void *opaque, uint32_t number, const void *key)
{
    const struct key_table *table = opaque;
    return memcmp((const char *)table->keys + number * table->key_size, key, table->key_size) == 0;
}

uint32_t key_table_add(struct key_table *table, const void *key)
{
    make_room(&table->index, table->count);
    const uint32_t hash = hash_bytes(key, table->key_size, 0);
    struct intern_slot *slot = probe(&table->index, hash, same_key, table, key);
    if (!slot->number_plus_one) {
        table->keys =
            memory_grow(table->keys, &table->key_capacity, table->count + 1, table->key_size);
        memcpy((char *)table->keys + table->count * table->key_size, key, table->key_size);
        *slot = (struct intern_slot){ hash, ++table->count };
    }
    return slot->number_plus_one - 1;
}

uint32_t key_table_find(const struct key_table *table, const void *key)
{
    if (!table->count)
        return INTERN_MISSING;
    const uint32_t hash = hash_bytes(key, table->key_size, 0);
    return probe(&table->index, hash, same_key, table, key)->number_plus_one - 1;
}

void key_table_free(struct key_table *table)
{
    free(table->keys);
    free(table->index.slots);
    *table = (struct key_table){ .key_size = table->key_size };
}

static bool same_string(const void *opaque, uint32_t number, const void *text)
{
    const struct string_table *table = opaque;
    return strcmp(table->texts[number], text) == 0;
}

uint32_t string_table_add(struct string_table *table, const char *text)
{
    make_room(&table->index, table->count);
    const size_t length = strlen(text);
    const uint32_t hash = hash_bytes(text, length, 0);
    struct intern_slot *slot = probe(&table->index, hash, same_string, table, text);
    if (!slot->number_plus_one) {
        table->texts = memory_grow(table->texts, &table->text_capacity, table->count + 1,
                                   sizeof *table->texts);
        table->texts[table->count] = arena_string(&table->arena, text, length);
        *slot = (struct intern_slot){ hash, ++table->count };
    }
    return slot->number_plus_one - 1;
}

uint32_t string_table_find(const struct string_table *table, const char *text)
{
    if (!table->count)
        return INTERN_MISSING;
    const uint32_t hash = hash_text(text, 0);
    return probe(&table->index, hash, same_string, table, text)->number_plus_one - 1;
}

const char *string_table_keep(struct string_table *table, const char *text)
{
    const uint32_t number = string_table_add(table, text);
    return table->texts[number];
}

void string_table_free(struct string_table *table)
{
    free(table->texts);
    free(table->index.slots);
    arena_free(&table->arena);
    *table = (struct string_table){ 0 };
}
