/*
 * Hash tables that number distinct keys 0, 1, 2... in the order they are first seen. Keep the data
 * that belongs to a key in an array under that number.
 */
#ifndef COMMON_INTERN_H
#define COMMON_INTERN_H

#include <stddef.h>
#include <stdint.h>

#include "common/arena.h"

#define INTERN_MISSING UINT32_MAX

struct intern_index {
    struct intern_slot *slots;
    size_t capacity;
};

/* Keys of one size, compared bytewise: they must have no padding. Start as { .key_size = N }. */
struct key_table {
    size_t key_size;
    uint32_t count;
    void *keys; /* `count` keys by number; moves when one is added */
    size_t key_capacity;
    struct intern_index index;
};

uint32_t key_table_add(struct key_table *table, const void *key);
/* The key's number, or INTERN_MISSING. */
uint32_t key_table_find(const struct key_table *table, const void *key);
/* Leaves the table empty and usable. */
void key_table_free(struct key_table *table);

/* A zeroed table is empty and ready. The copies in `texts` stay put until the table is freed. */
struct string_table {
    uint32_t count;
    const char **texts;
    size_t text_capacity;
    struct intern_index index;
    struct arena arena;
};

uint32_t string_table_add(struct string_table *table, const char *text);
/* The text's number, or INTERN_MISSING. */
uint32_t string_table_find(const struct string_table *table, const char *text);
/* The table's own copy of `text`: equal texts give equal pointers. */
const char *string_table_keep(struct string_table *table, const char *text);
void string_table_free(struct string_table *table);

#endif
