#include "db/store/chunk.h"

#include <stdlib.h>

#include "common/cursor.h"
#include "common/intern.h"
#include "common/memory.h"
#include "common/varint.h"

enum {
    ESCAPE = 255, /* also the dictionary's largest size */
    COMPRESSION_LEVEL = 3,
    LARGEST_CHUNK = (CHUNK_ROWS + ESCAPE + 1) * (VARINT_MAX + 1),
};

struct word {
    uint32_t count, number;
};

static int commonest_first(const void *left, const void *right)
{
    const struct word *a = left, *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->number, b->number);
}

/* The dictionary, a code for each value, and then the values that it lacks. */
static void put_with_dictionary(struct buffer *out, const uint64_t *values, size_t count)
{
    struct key_table distinct = { .key_size = sizeof *values };
    uint32_t *numbers = memory_new(count, sizeof *numbers);
    struct word *words = memory_new(count, sizeof *words);
    for (size_t i = 0; i < count; i++) {
        const bool repeats = i && values[i] == values[i - 1];
        numbers[i] = repeats ? numbers[i - 1] : key_table_add(&distinct, &values[i]);
        words[numbers[i]].number = numbers[i];
        words[numbers[i]].count++;
    }
    memory_sort(words, distinct.count, sizeof *words, commonest_first);
    uint8_t *codes = memset(memory_new(distinct.count, 1), ESCAPE, distinct.count);
    size_t size = 0;
    while (size < ESCAPE && size < distinct.count && words[size].count > 1)
        size++;
    buffer_varint(out, size);
    for (size_t code = 0; code < size; code++) {
        codes[words[code].number] = (uint8_t)code;
        buffer_varint(out, ((const uint64_t *)distinct.keys)[words[code].number]);
    }
    uint8_t *coded = buffer_room(out, count);
    for (size_t i = 0; i < count; i++)
        coded[i] = codes[numbers[i]];
    out->size += count;
    for (size_t i = 0; i < count; i++)
        if (codes[numbers[i]] == ESCAPE)
            buffer_varint(out, values[i]);
    free(codes);
    free(words);
    free(numbers);
    key_table_free(&distinct);
}

static void get_with_dictionary(struct cursor *in, uint64_t *values, size_t count)
{
    uint64_t dictionary[ESCAPE] = { 0 };
    const uint64_t size = cursor_varint(in);
    for (size_t code = 0; code < size && code < ESCAPE; code++)
        dictionary[code] = cursor_varint(in);
    const uint8_t *codes = cursor_take(in, count);
    for (size_t i = 0; codes && i < count; i++)
        values[i] = codes[i] == ESCAPE ? cursor_varint(in) : dictionary[codes[i]];
}

static uint64_t magnitude(uint64_t difference)
{
    return difference >> 63 ? 0 - difference : difference;
}

/* Of the differences between neighbours. */
static uint64_t common_factor(const uint64_t *values, size_t count)
{
    uint64_t factor = 0;
    for (size_t i = 1; i < count && factor != 1; i++) {
        for (uint64_t other = magnitude(values[i] - values[i - 1]); factor && (other %= factor);) {
            const uint64_t rest = other;
            other = factor;
            factor = rest;
        }
        factor = factor ? factor : magnitude(values[i] - values[i - 1]);
    }
    return factor ? factor : 1;
}

static uint64_t divide(uint64_t difference, uint64_t factor)
{
    const uint64_t quotient = factor == 1 ? magnitude(difference) : magnitude(difference) / factor;
    return difference >> 63 ? 0 - quotient : quotient;
}

void chunk_encode(struct buffer *out, uint64_t *values, size_t count, unsigned coding,
                  ZSTD_CCtx *compressor)
{
    out->size = 0;
    if (memcmp(values, values + 1, (count - 1) * sizeof *values) == 0)
        return;
    const uint64_t factor = coding & CODING_FACTOR ? common_factor(values, count) : 1;
    for (size_t i = count - 1; coding & CODING_DELTA && i > 0; i--)
        values[i] = zigzag(divide(values[i] - values[i - 1], factor));
    struct buffer raw = { 0 };
    if (coding & CODING_FACTOR)
        buffer_varint(&raw, factor);
    if (coding & CODING_DICTIONARY)
        put_with_dictionary(&raw, values + 1, count - 1);
    else
        for (size_t i = 1; i < count; i++)
            buffer_varint(&raw, values[i]);
    const size_t bound = ZSTD_compressBound(raw.size);
    const size_t size = ZSTD_compressCCtx(compressor, buffer_room(out, bound), bound, raw.bytes,
                                          raw.size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size)) /* with that much room, only memory can be lacking */
        memory_exhausted();
    out->size = size;
    buffer_free(&raw);
}

bool chunk_decode(uint64_t *values, size_t count, unsigned coding, const void *bytes, size_t size,
                  ZSTD_DCtx *decompressor)
{
    if (!size) {
        for (size_t i = 1; i < count; i++)
            values[i] = values[0];
        return true;
    }
    uint8_t *raw = memory_resize(NULL, LARGEST_CHUNK, 1);
    const size_t length = ZSTD_decompressDCtx(decompressor, raw, LARGEST_CHUNK, bytes, size);
    struct cursor in = cursor_over(raw, ZSTD_isError(length) ? 0 : length);
    const uint64_t factor = coding & CODING_FACTOR ? cursor_varint(&in) : 1;
    if (coding & CODING_DICTIONARY)
        get_with_dictionary(&in, values + 1, count - 1);
    else
        for (size_t i = 1; i < count; i++)
            values[i] = cursor_varint(&in);
    const bool ok = !ZSTD_isError(length) && !in.failed && !cursor_left(&in);
    free(raw);
    for (size_t i = 1; coding & CODING_DELTA && i < count; i++)
        values[i] = values[i - 1] + unzigzag(values[i]) * factor;
    return ok;
}
