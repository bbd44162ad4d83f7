#include "measure/plugins/mem/blocks.h"

#include <sys/mman.h>

enum { SHARD_BITS = 6, FEWEST_SLOTS = 128, FILTER_BITS = 16 };

static struct shard {
    _Alignas(64) brief_lock lock;
    struct block *slots;
    size_t mask, count;
} shards[1 << SHARD_BITS];

/* Counts those with each hash, so that freeing one that was not sampled takes no lock. It sticks at
 * its top. */
static uint8_t filter[1 << FILTER_BITS];

static uint64_t hash_of(uintptr_t address)
{
    return (address >> 4) * UINT64_C(0x9e3779b97f4a7c15);
}

static size_t home_of(const struct shard *shard, uintptr_t address)
{
    return hash_of(address) >> 20 & shard->mask;
}

static struct block *probe(const struct shard *shard, uintptr_t address)
{
    size_t at = home_of(shard, address);
    while (shard->slots[at].address && shard->slots[at].address != address)
        at = (at + 1) & shard->mask;
    return &shard->slots[at];
}

static bool grow(struct shard *shard)
{
    static atomic_flag has_said = ATOMIC_FLAG_INIT;
    const size_t capacity = shard->slots ? 2 * (shard->mask + 1) : FEWEST_SLOTS;
    const struct shard larger = { .slots = system_allocate(capacity * sizeof *shard->slots),
                                  capacity - 1,
                                  0 };
    if (!larger.slots && !atomic_flag_test_and_set(&has_said))
        host->note("mem ran out of memory, so some blocks that were freed count as leaked");
    if (!larger.slots)
        return false;
    for (size_t i = 0; shard->slots && i <= shard->mask; i++)
        if (shard->slots[i].address)
            *probe(&larger, shard->slots[i].address) = shard->slots[i];
    struct block *old = shard->slots;
    __atomic_store_n(&shard->slots, larger.slots, __ATOMIC_SEQ_CST); /* a fork may come between */
    __atomic_store_n(&shard->mask, larger.mask, __ATOMIC_SEQ_CST);
    system_free(old, capacity / 2 * sizeof *old);
    return true;
}

void blocks_add(const struct block *block)
{
    const uint64_t hash = hash_of(block->address);
    struct shard *shard = &shards[hash >> (64 - SHARD_BITS)];
    uint8_t *count = &filter[hash >> (64 - FILTER_BITS)];
    struct block old = { 0 };
    brief_lock_take(&shard->lock);
    if (4 * shard->count < 3 * shard->mask || grow(shard)) {
        struct block *slot = probe(shard, block->address);
        old = *slot;
        *slot = *block;
        shard->count += !old.address;
        __atomic_store_n(count, *count + (!old.address && *count < UINT8_MAX), __ATOMIC_RELAXED);
    }
    brief_lock_drop(&shard->lock);
    if (old.address)
        account_release(&old);
}

/* Closes the gap, so that every later one is still found. */
static void remove_at(struct shard *shard, size_t gap)
{
    for (size_t at = gap; shard->slots[at = (at + 1) & shard->mask].address;) {
        if (((at - home_of(shard, shard->slots[at].address)) & shard->mask) >=
            ((at - gap) & shard->mask)) {
            shard->slots[gap] = shard->slots[at];
            gap = at;
        }
    }
    shard->slots[gap].address = 0;
    shard->count -= shard->count > 0;
}

bool blocks_take(const void *address, struct block *block)
{
    const uint64_t hash = hash_of((uintptr_t)address);
    struct shard *shard = &shards[hash >> (64 - SHARD_BITS)];
    uint8_t *count = &filter[hash >> (64 - FILTER_BITS)];
    if (!__atomic_load_n(count, __ATOMIC_RELAXED))
        return false;
    brief_lock_take(&shard->lock);
    const struct block *slot = probe(shard, (uintptr_t)address);
    *block = *slot;
    if (block->address) {
        remove_at(shard, (size_t)(slot - shard->slots));
        __atomic_store_n(count, *count - (*count && *count < UINT8_MAX), __ATOMIC_RELAXED);
    }
    brief_lock_drop(&shard->lock);
    return block->address;
}

/* The tables stay where they are: a signal handler may have forked, and return to code that uses
 * one. */
void blocks_forget(void)
{
    for (struct shard *shard = shards; shard < shards + (1 << SHARD_BITS); shard++) {
        const size_t size = (shard->mask + 1) * sizeof *shard->slots;
        if (shard->slots && SYSTEM(madvise, shard->slots, size, MADV_DONTNEED) != 0)
            memset(shard->slots, 0, size);
        shard->count = 0;
        shard->lock = NULL;
    }
    memset(filter, 0, sizeof filter);
}

void blocks_unlock(void)
{
    for (size_t i = 0; i < 1 << SHARD_BITS; i++)
        brief_lock_drop(&shards[i].lock);
}
