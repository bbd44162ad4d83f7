/*
 * libdwarf reads .eh_frame too, but allocates an object for each entry and wants the debug sections
 * opened. Here only the first few fields of each entry are needed, for every module of a run.
 */
#include "struct/elf/frames.h"

#include <string.h>

#include "common/memory.h"

/* The DW_EH_PE encodings of the Linux Standard Base. */
enum {
    ENCODING_VARINT = 0x01,
    ENCODING_SIGNED = 0x08,
    ENCODING_FORMAT = 0x0f,
    ENCODING_RELATIVE = 0x10,
    ENCODING_BASE = 0x70,
    ENCODING_ABSENT = 0xff,
};

/* The call frame instructions that say where the frame is. */
enum { CFA_DEFINE = 0x0c, CFA_DEFINE_REGISTER, CFA_DEFINE_OFFSET, CFA_DEFINE_EXPRESSION };

/* Bytes that know their own addresses, for pointers that are relative to themselves. */
struct region {
    struct cursor bytes;
    uint64_t address;
};

/* What entries share. */
struct common_entry {
    bool valid, augmented;
    uint8_t address_encoding, handlers_encoding;
};

static uint64_t read_pointer(struct cursor *c, const struct region *region, uint8_t encoding)
{
    static const uint8_t sizes[8] = { 8, 0, 2, 4, 8 };
    const uint64_t place = region->address + (uint64_t)(c->at - region->bytes.at);
    const unsigned size = sizes[encoding & 7];
    uint64_t value = size ? cursor_fixed(c, size) : cursor_varint(c);
    if (!size && (encoding & ENCODING_FORMAT) != ENCODING_VARINT)
        c->failed = true;
    if (size && size < 8 && encoding & ENCODING_SIGNED && value >> (8 * size - 1))
        value |= UINT64_MAX << 8 * size;
    return value && (encoding & ENCODING_BASE) == ENCODING_RELATIVE ? place + value : value;
}

/* Empty at the end of the table. */
static struct cursor next_entry(struct cursor *table)
{
    const uint64_t size = cursor_fixed(table, 4);
    const uint8_t *bytes = cursor_take(table, size);
    return bytes ? cursor_over(bytes, size) : *table;
}

static struct common_entry read_common(const struct region *region, uint64_t offset)
{
    struct common_entry common = { .handlers_encoding = ENCODING_ABSENT };
    struct cursor table = region->bytes;
    cursor_take(&table, offset);
    struct cursor c = next_entry(&table);
    const uint64_t id = cursor_fixed(&c, 4), version = cursor_fixed(&c, 1);
    const char *augmentation = cursor_string(&c);
    cursor_varint(&c); /* code alignment */
    cursor_varint(&c); /* data alignment */
    if (version == 1)  /* the return address's register */
        cursor_take(&c, 1);
    else
        cursor_varint(&c);
    common.augmented = *augmentation == 'z';
    for (const char *letter = augmentation; common.augmented && *letter; letter++) {
        if (*letter == 'z')
            cursor_varint(&c);
        else if (*letter == 'R')
            common.address_encoding = cursor_fixed(&c, 1);
        else if (*letter == 'L')
            common.handlers_encoding = cursor_fixed(&c, 1);
        else if (*letter == 'P')
            read_pointer(&c, region, cursor_fixed(&c, 1));
    }
    common.valid = !c.failed && id == 0;
    return common;
}

static bool read_frame(struct frame *frame, struct cursor c, const struct region *region,
                       const struct common_entry *common)
{
    *frame = (struct frame){ .start = read_pointer(&c, region, common->address_encoding) };
    frame->end =
        frame->start + read_pointer(&c, region, common->address_encoding & ENCODING_FORMAT);
    if (common->augmented) {
        const uint64_t size = cursor_varint(&c);
        struct cursor data = c;
        if (size && common->handlers_encoding != ENCODING_ABSENT)
            frame->handlers = read_pointer(&data, region, common->handlers_encoding);
        cursor_take(&c, size);
    }
    frame->continues = cursor_left(&c) && *c.at >= CFA_DEFINE && *c.at <= CFA_DEFINE_EXPRESSION;
    return common->valid && !c.failed && frame->start < frame->end;
}

static struct region find_table(const struct binary *binary)
{
    const struct section *section = binary_section(binary, ".eh_frame");
    if (section)
        return (struct region){ cursor_over(section->bytes, section->size), section->address };
    for (size_t i = 0; i < binary->image.segment_count; i++) {
        const Elf64_Phdr *segment = &binary->image.segments[i];
        if (segment->p_type != PT_GNU_EH_FRAME)
            continue;
        const struct region index = { binary_at(binary, segment->p_vaddr), segment->p_vaddr };
        struct cursor c = index.bytes;
        const uint8_t encoding = cursor_fixed(&c, 4) >> 8;
        const uint64_t address = read_pointer(&c, &index, encoding);
        if (!c.failed)
            return (struct region){ binary_at(binary, address), address };
    }
    return (struct region){ cursor_over("", 0), 0 };
}

struct frame *frames_read(const struct binary *binary, size_t *count)
{
    const struct region region = find_table(binary);
    struct frame *frames = NULL;
    size_t capacity = 0;
    struct common_entry common = { 0 };
    uint64_t common_offset = UINT64_MAX;
    *count = 0;
    for (struct cursor table = region.bytes;;) {
        struct cursor entry = next_entry(&table);
        const uint64_t offset = (uint64_t)(entry.at - region.bytes.at);
        const uint64_t distance = cursor_fixed(&entry, 4);
        if (entry.failed)
            return frames;
        if (!distance)
            continue;
        if (offset - distance != common_offset) {
            common_offset = offset - distance;
            common = read_common(&region, common_offset);
        }
        frames = memory_grow(frames, &capacity, *count + 1, sizeof *frames);
        *count += read_frame(&frames[*count], entry, &region, &common);
    }
}

struct call_site *frames_call_sites(const struct binary *binary, uint64_t start, uint64_t handlers,
                                    size_t *count)
{
    const struct region region = { binary_at(binary, handlers), handlers };
    struct cursor c = region.bytes;
    *count = 0;
    if (!cursor_left(&c))
        return NULL;
    const uint8_t base_encoding = *c.at++;
    const uint64_t base =
        base_encoding == ENCODING_ABSENT ? start : read_pointer(&c, &region, base_encoding);
    if (cursor_fixed(&c, 1) != ENCODING_ABSENT)
        cursor_varint(&c); /* where the caught types are */
    const uint8_t encoding = cursor_fixed(&c, 1);
    const uint64_t size = cursor_varint(&c);
    struct call_site *sites = NULL;
    size_t capacity = 0;
    if (size > cursor_left(&c))
        return NULL;
    for (c.end = c.at + size; cursor_left(&c) && !c.failed;) {
        const uint64_t from = start + read_pointer(&c, &region, encoding);
        const uint64_t length = read_pointer(&c, &region, encoding);
        const uint64_t pad = read_pointer(&c, &region, encoding);
        cursor_varint(&c); /* the action */
        if (!pad || c.failed)
            continue;
        sites = memory_grow(sites, &capacity, *count + 1, sizeof *sites);
        sites[(*count)++] = (struct call_site){ from, from + length, base + pad };
    }
    return sites;
}
