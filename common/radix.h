/* A stable sort by integer keys, in time that is linear in their number. */
#ifndef COMMON_RADIX_H
#define COMMON_RADIX_H

#include <stddef.h>
#include <stdint.h>

struct keyed_value {
    uint64_t key, value;
};

/* By the keys without their lowest `ignored_bits`. `spare` has room for as many items. */
void radix_sort(struct keyed_value *items, struct keyed_value *spare, size_t count,
                unsigned ignored_bits);
/* Any items that start with a uint64_t, by that. */
void radix_sort_items(void *items, size_t count, size_t size);

#endif
