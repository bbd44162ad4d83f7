/* Items that are found by a key of four numbers. Start as { .size = sizeof item }. */
#ifndef DB_QUERY_PILE_H
#define DB_QUERY_PILE_H

#include "common/intern.h"

struct pile {
    size_t size;
    char *items; /* in the order in which they were first asked for; moves when one is added */
    size_t capacity;
    struct key_table keys;
};

/* A new one is zeroed. */
void *pile_get(struct pile *pile, const uint32_t key[4]);

static inline size_t pile_count(const struct pile *pile)
{
    return pile->keys.count;
}

/* A copy in the arena, sorted. Leaves the pile empty. */
void *pile_take(struct pile *pile, struct arena *arena, int (*compare)(const void *, const void *),
                size_t *count);
void pile_free(struct pile *pile);

#endif
