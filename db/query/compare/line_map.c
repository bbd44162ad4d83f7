#include "db/query/compare/line_map.h"

#include <stdlib.h>

#include "common/intern.h"
#include "common/memory.h"

enum { LARGEST_TABLE = 1 << 25 };

struct lines {
    uint64_t *hashes; /* from 1 */
    uint32_t count;
};

static struct lines hash_lines(const struct buffer *text)
{
    struct lines lines = { .count = 1 };
    const char *bytes = (const char *)text->bytes;
    for (size_t i = 0; i < text->size; i++)
        lines.count += bytes[i] == '\n';
    lines.hashes = memory_new(lines.count + 1, sizeof *lines.hashes);
    for (size_t i = 0, line = 1; i < text->size; i++) {
        line += bytes[i] == '\n';
        if ((unsigned char)bytes[i] > ' ')
            lines.hashes[line] = (lines.hashes[line] + (unsigned char)bytes[i]) * 0x100000001b3;
    }
    return lines;
}

/* The longest common subsequence of `rows` and `columns` lines, from line `first` of both on. */
static void align(uint32_t *map, const uint64_t *from, const uint64_t *to, uint32_t first,
                  size_t rows, size_t columns)
{
    const size_t width = columns + 1;
    uint16_t *rest = memory_new((rows + 1) * width, sizeof *rest);
    for (size_t r = rows; r-- > 0;) {
        for (size_t c = columns; c-- > 0;) {
            uint16_t *at = &rest[r * width + c];
            *at = from[first + r] == to[first + c] ? (uint16_t)(at[width + 1] + 1)
                  : at[width] > at[1]              ? at[width]
                                                   : at[1];
        }
    }
    for (size_t r = 0, c = 0; r < rows && c < columns;) {
        if (from[first + r] == to[first + c])
            map[first + r++] = (uint32_t)(first + c++);
        else if (rest[(r + 1) * width + c] >= rest[r * width + c + 1])
            r++;
        else
            c++;
    }
    free(rest);
}

/* Of each line of `a`: the line of `b`, if each text has it just once. */
static uint32_t *find_anchors(struct lines a, struct lines b)
{
    struct key_table texts = { .key_size = sizeof(uint64_t) };
    struct sighting {
        uint32_t counts[2], line;
    } *seen = memory_new((size_t)a.count + b.count, sizeof *seen);
    uint32_t *anchors = memory_new(a.count + 2, sizeof *anchors);
    for (uint32_t line = 1; line <= a.count; line++)
        seen[key_table_add(&texts, &a.hashes[line])].counts[0]++;
    for (uint32_t line = 1; line <= b.count; line++) {
        struct sighting *own = &seen[key_table_add(&texts, &b.hashes[line])];
        own->counts[1]++;
        own->line = line;
    }
    for (uint32_t line = 1; line <= a.count; line++) {
        const struct sighting *own = &seen[key_table_find(&texts, &a.hashes[line])];
        anchors[line] = own->counts[0] == 1 && own->counts[1] == 1 ? own->line : 0;
    }
    key_table_free(&texts);
    free(seen);
    return anchors;
}

/* Such a line is found wherever it has moved, and takes its neighbours along: above all those
 * before it, as a loop's body does its head. */
static void follow_anchors(uint32_t *map, struct lines a, struct lines b)
{
    uint32_t *anchors = find_anchors(a, b);
    for (uint32_t line = 1, to = 0; line <= a.count; line++) {
        to = anchors[line]                                              ? anchors[line]
             : to && to < b.count && a.hashes[line] == b.hashes[to + 1] ? to + 1
                                                                        : 0;
        map[line] = to ? to : map[line];
    }
    for (uint32_t line = a.count, to = 0; line >= 1; line--) {
        to = anchors[line]                                  ? anchors[line]
             : to > 1 && a.hashes[line] == b.hashes[to - 1] ? to - 1
                                                            : 0;
        map[line] = to ? to : map[line];
    }
    free(anchors);
}

/* Where as many lines stand in place of others, they were edited. */
static void pair_edited(uint32_t *map, uint32_t count, uint32_t other_count)
{
    for (uint32_t start = 0, end = 1; end <= count + 1; end++) {
        const uint32_t to = end <= count ? map[end] : other_count + 1;
        for (uint32_t line = start + 1; to && to - map[start] == end - start && line < end; line++)
            map[line] = map[line - 1] + 1;
        start = to ? end : start;
    }
}

struct line_map line_map_create(const struct buffer *from, const struct buffer *to)
{
    const struct lines a = hash_lines(from), b = hash_lines(to);
    struct line_map map = { memory_new(a.count + 1, sizeof *map.lines), a.count };
    uint32_t first = 1, a_last = a.count, b_last = b.count;
    for (; first <= a_last && first <= b_last && a.hashes[first] == b.hashes[first]; first++)
        map.lines[first] = first;
    while (first <= a_last && first <= b_last && a.hashes[a_last] == b.hashes[b_last])
        map.lines[a_last--] = b_last--;
    const size_t rows = a_last + 1 - first, columns = b_last + 1 - first;
    if ((rows + 1) * (columns + 1) <= LARGEST_TABLE)
        align(map.lines, a.hashes, b.hashes, first, rows, columns);
    follow_anchors(map.lines, a, b);
    pair_edited(map.lines, a.count, b.count);
    free(a.hashes);
    free(b.hashes);
    return map;
}
