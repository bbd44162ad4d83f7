/*
 * Most of a trace's bits are the jitter of its times. So each step is coded by how far it is from a
 * guess, which depends on the record's metric: the usual step before it, or for a metric of time
 * the record's own weight, which follows the sampler's changing period.
 */
#include "db/store/trace_block.h"

#include <stdlib.h>

#include "common/cursor.h"
#include "common/memory.h"
#include "common/varint.h"

enum { GUESSES = 16, TRIALS = 31, BY_WEIGHT = 0 }; /* any other guess is the step plus one */

static unsigned cost_of(uint64_t step, uint64_t guess)
{
    return 64 - (unsigned)__builtin_clzll(zigzag(step - guess) | 1);
}

/* For the records whose metric is `slot` modulo GUESSES. The times are steps by now. */
static uint64_t choose_guess(const struct trace_block *block, uint64_t slot, uint64_t factor)
{
    uint64_t steps[TRIALS];
    size_t count = 0;
    long gain = 0;
    for (size_t i = 1; i < block->count && count < TRIALS; i++) {
        if (block->metrics[i] % GUESSES == slot) {
            steps[count++] = block->times[i];
            gain -= cost_of(block->times[i], block->weights[i] / factor);
            i += block->count / TRIALS / 2;
        }
    }
    memory_sort(steps, count, sizeof *steps, compare_keys);
    for (size_t i = 0; i < count; i++)
        gain += cost_of(steps[i], steps[count / 2]);
    return !count || gain > 0 ? BY_WEIGHT : steps[count / 2] + 1;
}

/* Weights come in runs, so the division is rarely needed. */
struct guesser {
    uint64_t factor, guesses[GUESSES];
    uint64_t weight, quotient;
};

static inline uint64_t guess(struct guesser *guesser, const struct trace_block *block, size_t i)
{
    const uint64_t fixed = guesser->guesses[block->metrics[i] % GUESSES];
    if (fixed == BY_WEIGHT && block->weights[i] != guesser->weight) {
        guesser->weight = block->weights[i];
        guesser->quotient = guesser->weight / guesser->factor;
    }
    return fixed == BY_WEIGHT ? guesser->quotient : fixed - 1;
}

static void put_field(struct buffer *out, uint64_t *values, size_t count, unsigned coding,
                      struct chunk_coder *coder)
{
    struct buffer chunk = { 0 };
    buffer_varint(out, values[0]);
    chunk_encode(&chunk, values, count, coding, coder);
    buffer_varint(out, chunk.size);
    buffer_add(out, chunk.bytes, chunk.size);
    buffer_free(&chunk);
}

void trace_block_encode(struct buffer *out, struct trace_block *block, struct chunk_coder *coder)
{
    struct guesser guesser = { .factor = chunk_common_factor(block->times, block->count) };
    uint32_t used = 0;
    for (size_t i = block->count - 1; i > 0; i--) {
        block->times[i] = (block->times[i] - block->times[i - 1]) / guesser.factor;
        const bool repeats = !block->times[i] && block->symbols[i] == block->symbols[i - 1];
        block->symbols[i] = repeats ? 0 : block->symbols[i] + 1;
        used |= 1U << block->metrics[i] % GUESSES;
    }
    block->symbols[0]++;
    block->times[0] = 0;
    buffer_varint(out, guesser.factor);
    buffer_varint(out, used);
    for (uint64_t slot = 0; slot < GUESSES; slot++)
        if (used >> slot & 1)
            buffer_varint(out, guesser.guesses[slot] = choose_guess(block, slot, guesser.factor));
    for (size_t i = 1; i < block->count; i++)
        block->times[i] = zigzag(block->times[i] - guess(&guesser, block, i));
    put_field(out, block->metrics, block->count, CODING_PLAIN, coder);
    put_field(out, block->weights, block->count, CODING_DICTIONARY, coder);
    put_field(out, block->symbols, block->count, CODING_SPLIT, coder);
    put_field(out, block->times, block->count, CODING_SPLIT, coder);
}

static bool get_field(struct cursor *in, uint64_t *values, size_t count, unsigned coding,
                      struct chunk_coder *coder)
{
    values[0] = cursor_varint(in);
    const uint64_t size = cursor_varint(in);
    const uint8_t *bytes = cursor_take(in, size);
    return !in->failed && chunk_decode(values, count, coding, bytes, size, coder);
}

bool trace_block_decode(struct trace_block *block, const void *bytes, size_t size, bool with_times,
                        struct chunk_coder *coder)
{
    struct cursor in = cursor_over(bytes, size);
    struct guesser guesser = { .factor = cursor_varint(&in) };
    const uint64_t used = cursor_varint(&in), start = block->times[0];
    const size_t count = block->count;
    for (uint64_t slot = 0; slot < GUESSES; slot++)
        guesser.guesses[slot] = used >> slot & 1 ? cursor_varint(&in) : BY_WEIGHT;
    if (!guesser.factor || !get_field(&in, block->metrics, count, CODING_PLAIN, coder) ||
        !get_field(&in, block->weights, count, CODING_DICTIONARY, coder) ||
        !get_field(&in, block->symbols, count, CODING_SPLIT, coder))
        return false;
    for (uint64_t i = 0, symbol = 0; i < count; i++)
        block->symbols[i] = symbol = block->symbols[i] ? block->symbols[i] - 1 : symbol;
    if (!with_times)
        return true;
    if (!get_field(&in, block->times, count, CODING_SPLIT, coder))
        return false;
    uint64_t time = block->times[0] = start;
    for (size_t i = 1; i < count; i++)
        block->times[i] = time +=
            (unzigzag(block->times[i]) + guess(&guesser, block, i)) * guesser.factor;
    return !cursor_left(&in);
}
