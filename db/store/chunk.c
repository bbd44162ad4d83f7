#include "db/store/chunk.h"

#include <endian.h>
#include <stdlib.h>

#include "common/cursor.h"
#include "common/memory.h"
#include "common/varint.h"

enum {
    ESCAPE = 255, /* also the dictionary's largest size */
    COMPRESSION_LEVEL = 3,
    LARGEST_CHUNK = (CHUNK_ROWS + ESCAPE + 1) * (VARINT_MAX + 1),
    KEPT_BITS = 2, /* of a split value, after its leading one */
    PLAIN_CODES = 2 << KEPT_BITS,
};

/* A slot of a hash table of the distinct values. */
struct chunk_word {
    uint64_t value;
    uint32_t count;
    uint8_t code;
};

void chunk_coder_free(struct chunk_coder *coder)
{
    ZSTD_freeCCtx(coder->compressor);
    ZSTD_freeDCtx(coder->decompressor);
    free(coder->raw);
    free(coder->words);
    *coder = (struct chunk_coder){ 0 };
}

static int commonest_first(const void *left, const void *right, void *words)
{
    const struct chunk_word *a = (struct chunk_word *)words + *(const uint16_t *)left,
                            *b = (struct chunk_word *)words + *(const uint16_t *)right;
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->value, b->value);
}

/* The dictionary, a code for each value, and then the values that it lacks. */
static uint8_t *put_with_dictionary(uint8_t *out, const uint64_t *values, size_t count,
                                    struct chunk_word *words)
{
    uint16_t slots[CHUNK_ROWS], common[CHUNK_ROWS / 2];
    size_t size = 0;
    const unsigned bits = 65 - (unsigned)__builtin_clzll(count);
    for (size_t i = 0; i < count; i++) {
        size_t slot = values[i] * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
        while (words[slot].count && words[slot].value != values[i])
            slot = (slot + 1) & ((1U << bits) - 1);
        words[slot] = (struct chunk_word){ values[i], words[slot].count + 1, ESCAPE };
        slots[i] = (uint16_t)slot;
        if (words[slot].count == 2)
            common[size++] = (uint16_t)slot;
    }
    qsort_r(common, size, sizeof *common, commonest_first, words);
    size = size < ESCAPE ? size : ESCAPE;
    out = varint_put(out, size);
    for (size_t code = 0; code < size; code++) {
        words[common[code]].code = (uint8_t)code;
        out = varint_put(out, words[common[code]].value);
    }
    uint8_t *escaped = out + count;
    for (size_t i = 0; i < count; i++) {
        if ((out[i] = words[slots[i]].code) == ESCAPE)
            escaped = varint_put(escaped, values[i]);
        words[slots[i]].count = 0;
    }
    return escaped;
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

/* Puts a code for each value at `codes`, and appends the size of the low bits and those. */
static void put_split(struct buffer *out, uint8_t *codes, const uint64_t *values, size_t count)
{
    uint8_t *const start = codes + count, *bytes = start;
    __uint128_t pending = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned low =
            63 - KEPT_BITS - (unsigned)__builtin_clzll(values[i] | (PLAIN_CODES - 1));
        codes[i] = (uint8_t)((low << KEPT_BITS) + (values[i] >> low));
        pending |= (__uint128_t)(values[i] & ((UINT64_C(1) << low) - 1)) << filled;
        if ((filled += low) >= 64) {
            bytes = mempcpy(bytes, &(uint64_t){ htole64((uint64_t)pending) }, 8);
            pending >>= 64;
            filled -= 64;
        }
    }
    bytes = mempcpy(bytes, &(uint64_t){ htole64((uint64_t)pending) }, (filled + 7) / 8);
    buffer_varint(out, (size_t)(bytes - start));
    buffer_add(out, start, (size_t)(bytes - start));
}

static uint64_t bits_at(const uint8_t *bytes, size_t position)
{
    uint64_t word;
    memcpy(&word, bytes + position / 8, sizeof word);
    return le64toh(word) >> position % 8;
}

/* The codes are at `raw`. What follows them there may be read, whatever it is. */
static bool get_split(uint8_t *raw, struct cursor low_bits, uint64_t *restrict values, size_t count)
{
    uint64_t bases[256], masks[256];
    uint8_t lows[256];
    for (unsigned code = 0; code < 256; code++) {
        lows[code] = (uint8_t)((code >> KEPT_BITS) - (code >> KEPT_BITS > 0));
        bases[code] = (uint64_t)(code - ((unsigned)lows[code] << KEPT_BITS)) << lows[code];
        masks[code] = (UINT64_C(1) << lows[code]) - 1;
    }
    const size_t size = cursor_left(&low_bits);
    if (size > 8 * count)
        return false;
    const uint8_t *bytes = memcpy(raw + count, low_bits.at, size);
    size_t position = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned code = raw[i];
        uint64_t bits = bits_at(bytes, position);
        if (__builtin_expect(lows[code] > 56, 0))
            bits = (bits & UINT32_MAX) | bits_at(bytes, position + 32) << 32;
        values[i] = bases[code] | (bits & masks[code]);
        position += lows[code];
    }
    return (position + 7) / 8 == size;
}

static uint64_t magnitude(uint64_t difference)
{
    return difference >> 63 ? 0 - difference : difference;
}

uint64_t chunk_common_factor(const uint64_t *values, size_t count)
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

/* Codes of split values hardly ever repeat in runs, and zstd should not take chance for that. */
static void compress(struct buffer *out, struct chunk_coder *coder, size_t size, bool is_split)
{
    const size_t bound = ZSTD_compressBound(size);
    ZSTD_CCtx_setParameter(coder->compressor, ZSTD_c_compressionLevel,
                           coder->favours_reading ? -1
                           : is_split             ? 1
                                                  : COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(coder->compressor, ZSTD_c_minMatch, is_split ? 7 : 0);
    const size_t packed =
        ZSTD_compress2(coder->compressor, buffer_room(out, bound), bound, coder->raw, size);
    if (ZSTD_isError(packed)) /* with that much room, only memory can be lacking */
        memory_exhausted();
    out->size += packed;
}

void chunk_encode(struct buffer *out, uint64_t *values, size_t count, unsigned coding,
                  struct chunk_coder *coder)
{
    if (memcmp(values, values + 1, (count - 1) * sizeof *values) == 0)
        return;
    if (!coder->compressor && !(coder->compressor = ZSTD_createCCtx()))
        memory_exhausted();
    coder->words = coder->words ? coder->words : memory_new(2 * CHUNK_ROWS, sizeof *coder->words);
    uint8_t *end = coder->raw = coder->raw ? coder->raw : memory_new(LARGEST_CHUNK, 1);
    const uint64_t factor = coding & CODING_FACTOR ? chunk_common_factor(values, count) : 1;
    for (size_t i = count - 1; coding & CODING_DELTA && i > 0; i--)
        values[i] = zigzag(divide(values[i] - values[i - 1], factor));
    if (coding & CODING_FACTOR)
        buffer_varint(out, factor);
    if (coding & CODING_SPLIT) {
        put_split(out, end, values + 1, count - 1);
        end += count - 1;
    } else if (coding & CODING_DICTIONARY) {
        end = put_with_dictionary(end, values + 1, count - 1, coder->words);
    } else {
        for (size_t i = 1; i < count; i++)
            end = varint_put(end, values[i]);
    }
    compress(out, coder, (size_t)(end - coder->raw), coding & CODING_SPLIT);
}

/* Varints of one byte each. */
static bool get_bytes(const uint8_t *restrict bytes, uint64_t *restrict values, size_t count)
{
    uint8_t all = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = bytes[i];
        all |= bytes[i];
    }
    return all < 0x80;
}

static bool get_values(struct cursor in, uint64_t *values, size_t count, unsigned coding,
                       struct chunk_coder *coder)
{
    const uint64_t low_size = coding & CODING_SPLIT ? cursor_varint(&in) : 0;
    const uint8_t *low_bits = cursor_take(&in, low_size);
    const size_t length = ZSTD_decompressDCtx(coder->decompressor, coder->raw, LARGEST_CHUNK, in.at,
                                              cursor_left(&in));
    if (in.failed || ZSTD_isError(length))
        return false;
    if (coding & CODING_SPLIT)
        return length == count &&
               get_split(coder->raw, cursor_over(low_bits, low_size), values, count);
    in = cursor_over(coder->raw, length);
    if (coding & CODING_DICTIONARY)
        get_with_dictionary(&in, values, count);
    else if (length == count)
        return get_bytes(coder->raw, values, count);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = cursor_varint(&in);
    return !in.failed && !cursor_left(&in);
}

bool chunk_decode(uint64_t *values, size_t count, unsigned coding, const void *bytes, size_t size,
                  struct chunk_coder *coder)
{
    if (!size) {
        for (size_t i = 1; i < count; i++)
            values[i] = values[0];
        return true;
    }
    if (!coder->decompressor && !(coder->decompressor = ZSTD_createDCtx()))
        memory_exhausted();
    coder->raw = coder->raw ? coder->raw : memory_new(LARGEST_CHUNK, 1);
    struct cursor in = cursor_over(bytes, size);
    const uint64_t factor = coding & CODING_FACTOR ? cursor_varint(&in) : 1;
    if (!get_values(in, values + 1, count - 1, coding, coder))
        return false;
    uint64_t value = values[0];
    for (size_t i = 1; coding & CODING_DELTA && i < count; i++)
        values[i] = value += unzigzag(values[i]) * factor;
    return true;
}
