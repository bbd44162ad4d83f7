/* A table from hashes to numbers that are not 0, outside the program's heap. A zeroed one is empty.
 */
#ifndef MEASURE_RUNTIME_SLOTS_H
#define MEASURE_RUNTIME_SLOTS_H

#include <stddef.h>
#include <stdint.h>

struct slots {
    struct slot {
        uint64_t key, value;
    } * list;
    size_t mask, count;
};

static inline uint64_t key_mix(uint64_t key, uint64_t more)
{
    const __uint128_t product =
        (__uint128_t)(key ^ 0x2d358dccaa6c78a5) * (more ^ 0x8bb84b93962eacc9);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline struct slot *slots_probe(const struct slots *slots, uint64_t key)
{
    size_t at = key & slots->mask;
    while (slots->list[at].value && slots->list[at].key != key)
        at = (at + 1) & slots->mask;
    return &slots->list[at];
}

/* 0 if there is none. */
static inline uint64_t slots_find(const struct slots *slots, uint64_t key)
{
    return slots->list ? slots_probe(slots, key)->value : 0;
}

/* Returns the value; or 0 without memory, which is noted. */
uint64_t slots_put(struct slots *slots, uint64_t key, uint64_t value);
void slots_free(struct slots *slots);

#endif
