#include "db/merge/transpose.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "common/varint.h"
#include "db/merge/spill.h"

enum {
    BUCKETS = 16384,
    RANGE_VALUES = 1024 * 1024,
    LEAST_MEMBER_VALUES = 4096,
    BLOCK_SIZE = 32 * 1024,
    THREAD_BITS = 22,
};

_Static_assert(MAX_THREADS <= 1 << THREAD_BITS &&
                   (uint64_t)MAX_METRICS * MAX_CONTEXTS <= UINT64_C(1) << (64 - THREAD_BITS),
               "a key and a thread fit one word");

/* Its bytes are runs: a thread, a count, and for each value the step to its key and itself. */
struct key_range {
    uint64_t first_key, values;
    uint64_t sum_before; /* in the first key's metric */
    struct buffer pending;
    struct buffer blocks; /* the start and the end of each in the temporary file */
};

struct transposer {
    const char *folder;
    struct team *team;
    struct spill spill;
    uint64_t contexts, metrics;
    /* A bucket is some neighbouring contexts of one metric. */
    unsigned width_bits;
    size_t metric_buckets;
    struct bucket {
        uint64_t values;
        uint64_t low, high; /* the halves of the amounts are summed apart, so never overflow */
    } * buckets;
    struct key_range *ranges; /* one more marks the end */
    size_t writers, rounds;
};

struct transposer *transposer_create(const char *folder, const struct overview *overview,
                                     struct team *team)
{
    struct transposer *t = memory_new(1, sizeof *t);
    *t = (struct transposer){ folder, team, .contexts = overview->contexts,
                              .metrics = overview->metric_count };
    spill_create(&t->spill, folder, &(struct error){ 0 });
    while ((t->metric_buckets = ((t->contexts - 1) >> t->width_bits) + 1) * t->metrics > BUCKETS)
        t->width_bits++;
    t->buckets = memory_new(t->metric_buckets * t->metrics, sizeof *t->buckets);
    return t;
}

void transposer_destroy(struct transposer *t)
{
    for (size_t i = 0; i < t->writers * t->rounds; i++) {
        buffer_free(&t->ranges[i].pending);
        buffer_free(&t->ranges[i].blocks);
    }
    spill_destroy(&t->spill);
    free(t->ranges);
    free(t->buckets);
    free(t);
}

void transposer_count(struct transposer *t, const struct value *value)
{
    struct bucket *bucket =
        &t->buckets[value->metric * t->metric_buckets + (value->context >> t->width_bits)];
    bucket->values++;
    bucket->low += value->amount & UINT32_MAX;
    bucket->high += value->amount >> 32;
}

bool transposer_plan(struct transposer *t, uint64_t *totals)
{
    const size_t count = t->metric_buckets * t->metrics;
    team_sum(t->team, &t->buckets->values, 3 * count);
    bool fits = true;
    uint64_t all = 0, before = 0;
    for (size_t i = 0; i < count; i++)
        all += t->buckets[i].values;
    const uint64_t worthwhile = all / LEAST_MEMBER_VALUES;
    t->writers = worthwhile < t->team->size ? worthwhile : t->team->size;
    t->writers = t->writers ? t->writers : 1;
    t->rounds = all / t->writers / RANGE_VALUES + 1;
    const size_t ranges = t->writers * t->rounds;
    t->ranges = memory_new(ranges + 1, sizeof *t->ranges);
    size_t begun = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t metric = i / t->metric_buckets;
        for (; begun < ranges && before >= all / ranges * begun; begun++) {
            t->ranges[begun].first_key =
                metric * t->contexts + (i % t->metric_buckets << t->width_bits);
            t->ranges[begun].sum_before = totals[metric];
        }
        t->ranges[begun - 1].values += t->buckets[i].values;
        before += t->buckets[i].values;
        const __uint128_t total =
            ((__uint128_t)t->buckets[i].high << 32) + t->buckets[i].low + totals[metric];
        totals[metric] = (uint64_t)total;
        fits = fits && total <= UINT64_MAX;
    }
    for (; begun <= ranges; begun++)
        t->ranges[begun].first_key = t->metrics * t->contexts;
    return fits;
}

static void put_aside(struct transposer *t, struct key_range *range)
{
    const uint64_t start = spill_position(&t->spill),
                   block[] = { start, start + range->pending.size };
    buffer_add(&t->spill.pending, range->pending.bytes, range->pending.size);
    buffer_add(&range->blocks, block, sizeof block);
    buffer_free(&range->pending);
}

void transposer_add(struct transposer *t, uint32_t thread, const struct keyed_value *values,
                    size_t count)
{
    struct key_range *range = t->ranges;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (range[1].first_key <= values[start].key)
            range++;
        while (end < count && values[end].key < range[1].first_key)
            end++;
        uint8_t *out = buffer_room(&range->pending, (end - start + 1) * 2 * VARINT_MAX);
        out = varint_put(varint_put(out, thread), end - start);
        for (uint64_t key = range->first_key; start < end; key = values[start++].key)
            out = varint_put(varint_put(out, values[start].key - key), values[start].value);
        range->pending.size = (size_t)(out - range->pending.bytes);
        if (range->pending.size >= BLOCK_SIZE)
            put_aside(t, range);
    }
}

static void take_range(struct transposer *t, struct key_range *range, struct buffer *out)
{
    const uint64_t *blocks = (const uint64_t *)range->blocks.bytes;
    for (size_t i = 0; i < range->blocks.size / sizeof *blocks; i += 2)
        spill_read(&t->spill, blocks[i], blocks[i + 1], out);
    buffer_add(out, range->pending.bytes, range->pending.size);
    buffer_free(&range->pending);
}

/* Gives each member's part of this member's range of the round. */
static void trade(struct transposer *t, size_t round, struct buffer *parts)
{
    struct team *team = t->team;
    struct buffer out = { 0 };
    const bool writes = team->member < t->writers;
    if (writes)
        take_range(t, &t->ranges[team->member * t->rounds + round], &parts[team->member]);
    for (uint32_t step = 1; step < team->size; step++, out.size = 0) {
        const uint32_t to = (team->member + step) % team->size,
                       from = (team->member + team->size - step) % team->size;
        if (to < t->writers)
            take_range(t, &t->ranges[to * t->rounds + round], &out);
        team_exchange(team, to < t->writers ? to : TEAM_NOBODY, &out, writes ? from : TEAM_NOBODY,
                      &parts[from]);
    }
    buffer_free(&out);
}

/* Uses up the parts. They are in the order of their threads, which a stable sort keeps. */
static void write_range(struct transposer *t, const struct key_range *range, struct buffer *parts,
                        struct writer *writer)
{
    struct keyed_value *values = memory_resize(NULL, 2 * range->values, sizeof *values);
    size_t count = 0;
    for (uint32_t member = 0; member < t->team->size; member++) {
        for (struct cursor in = team_read(&parts[member]); cursor_left(&in);) {
            const uint64_t thread = cursor_varint(&in);
            for (uint64_t left = cursor_varint(&in), key = 0; left && count < range->values;
                 left--) {
                key += cursor_varint(&in);
                values[count++] =
                    (struct keyed_value){ key << THREAD_BITS | thread, cursor_varint(&in) };
            }
        }
        buffer_free(&parts[member]);
    }
    radix_sort(values, values + count, count, THREAD_BITS);
    writer_begin_keys(writer, range->first_key, range->sum_before);
    for (size_t i = 0; i < count; i++)
        writer_keyed_value(writer, range->first_key + (values[i].key >> THREAD_BITS),
                           values[i].key & ((1 << THREAD_BITS) - 1), values[i].value);
    writer_end_keys(writer, range[1].first_key);
    free(values);
}

bool transposer_write(struct transposer *t, struct writer *writer, struct error *err)
{
    struct buffer *parts = memory_new(t->team->size, sizeof *parts);
    spill_flush(&t->spill);
    for (size_t round = 0; round < t->rounds; round++) {
        progress_show("writing contexts", round, t->rounds);
        trade(t, round, parts);
        if (t->team->member < t->writers)
            write_range(t, &t->ranges[t->team->member * t->rounds + round], parts, writer);
    }
    free(parts);
    return spill_check(&t->spill, t->folder, err);
}
