/* Time by group and item. Start zeroed. */
#ifndef DB_QUERY_TALLY_H
#define DB_QUERY_TALLY_H

#include "common/intern.h"

struct tally {
    struct key_table keys;
    uint64_t *times;
    size_t capacity;
};

struct tally_entry {
    uint32_t group, item;
    uint64_t time;
};

void tally_add(struct tally *tally, uint32_t group, uint32_t item, uint64_t time);
struct tally_entry tally_get(const struct tally *tally, uint32_t number);
/* Zeroed if there is none. */
struct tally_entry tally_largest(const struct tally *tally);
/* Leaves it empty and usable. */
void tally_free(struct tally *tally);

#endif
