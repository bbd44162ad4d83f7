/*
 * The addresses that an entry covers. Range lists are decoded here: libdwarf's releases disagree on
 * their base address, and 20210528 crashes on a damaged one.
 */
#include "common/memory.h"
#include "struct/debug/reader.h"

/* Entries may share a list. Countless ones that share a long one would fill any memory. */
enum { MOST_REREADINGS = 16, SPARE_BYTES = 1 << 20 };

void ranges_add(struct range_list *list, const struct binary *binary, struct owned_range range)
{
    const uint64_t start = range.range.start;
    if (!start || start >= range.range.end || !binary_code_at(binary, start))
        return;
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof range);
    list->items[list->count++] = range;
}

static int compare_ranges(const void *first, const void *second)
{
    const struct owned_range *a = first, *b = second;
    if (a->range.start != b->range.start)
        return COMPARE(a->range.start, b->range.start);
    return a->owner != b->owner ? COMPARE(a->owner, b->owner) : COMPARE(a->range.end, b->range.end);
}

void ranges_sort(struct range_list *list)
{
    memory_sort(list->items, list->count, sizeof *list->items, compare_ranges);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct owned_range next = list->items[i];
        if (kept && next.range.start < list->items[kept - 1].range.end)
            next.range.start = list->items[kept - 1].range.end;
        if (next.range.start < next.range.end)
            list->items[kept++] = next;
    }
    list->count = kept;
}

const struct owned_range *ranges_find(const struct range_list *list, uint64_t address)
{
    const size_t n = count_up_to(list->items, list->count, sizeof *list->items, address);
    return n && address < list->items[n - 1].range.end ? &list->items[n - 1] : NULL;
}

/* Where ranges go, and what the next one is relative to. */
struct range_sink {
    struct range_list *list;
    const struct open_unit *unit;
    uint64_t base;
    uint32_t owner;
    bool discarded; /* the base is that of code which the linker left out */
};

static void add_range(const struct range_sink *sink, uint64_t start, uint64_t end)
{
    ranges_add(sink->list, sink->unit->info->binary,
               (struct owned_range){ { start, end }, sink->owner });
}

static void set_base(struct range_sink *sink, uint64_t base)
{
    sink->base = base;
    sink->discarded = base <= 1 || base >= UINT64_MAX - 1;
}

/* Reads one item of a list from before DWARF 5. False at its end. */
static bool read_old_item(struct cursor *list, struct range_sink *sink)
{
    const uint64_t start = cursor_fixed(list, 8), end = cursor_fixed(list, 8);
    if (start == UINT64_MAX)
        set_base(sink, end);
    else if (!sink->discarded)
        add_range(sink, sink->base + start, sink->base + end);
    return start || end;
}

static uint64_t indexed_address(const struct range_sink *sink, struct cursor *list)
{
    return unit_address(sink->unit, cursor_varint(list));
}

/* Reads one item of a DWARF 5 list. False at its end. */
static bool read_item(struct cursor *list, struct range_sink *sink)
{
    const uint64_t kind = cursor_fixed(list, 1);
    uint64_t start, end;
    switch (kind) {
    case DW_RLE_end_of_list:
        return false;
    case DW_RLE_base_address:
    case DW_RLE_base_addressx:
        set_base(sink,
                 kind == DW_RLE_base_address ? cursor_fixed(list, 8) : indexed_address(sink, list));
        return true;
    case DW_RLE_offset_pair:
        start = sink->base + cursor_varint(list);
        end = sink->base + cursor_varint(list);
        if (sink->discarded)
            end = start;
        break;
    case DW_RLE_start_end:
    case DW_RLE_start_length:
        start = cursor_fixed(list, 8);
        end = kind == DW_RLE_start_end ? cursor_fixed(list, 8) : start + cursor_varint(list);
        break;
    case DW_RLE_startx_endx:
    case DW_RLE_startx_length:
        start = indexed_address(sink, list);
        end =
            kind == DW_RLE_startx_endx ? indexed_address(sink, list) : start + cursor_varint(list);
        break;
    default:
        list->failed = true;
        return false;
    }
    if (!list->failed)
        add_range(sink, start, end);
    return true;
}

static struct cursor find_list(const struct open_unit *unit, struct number attribute)
{
    if (unit->header.version < 5)
        return section_from(&unit->sections, SECTION_RANGES, unit->ranges + attribute.value);
    if (attribute.form != DW_FORM_rnglistx)
        return section_from(&unit->sections, SECTION_RNGLISTS, attribute.value);
    struct cursor items = section_from(&unit->sections, SECTION_RNGLISTS, unit->range_lists);
    struct cursor offsets = items;
    cursor_take(&offsets, attribute.value * unit->header.offset_size);
    cursor_take(&items, cursor_fixed(&offsets, unit->header.offset_size));
    items.failed |= offsets.failed;
    return items;
}

void entry_ranges(struct entry entry, uint32_t owner, struct range_list *list)
{
    const struct open_unit *unit = entry.unit;
    struct range_sink sink = { list, unit, unit->base, owner, false };
    const struct number attribute = entry_number(entry, DW_AT_ranges);
    if (!attribute.form) {
        const struct number low = entry_number(entry, DW_AT_low_pc);
        const struct number high = low.form ? entry_number(entry, DW_AT_high_pc) : low;
        add_range(&sink, low.value, high.is_address ? high.value : low.value + high.value);
        return;
    }
    struct cursor items = find_list(unit, attribute);
    const bool is_old = unit->header.version < 5;
    const size_t all = cursor_left(&unit->sections.of[is_old ? SECTION_RANGES : SECTION_RNGLISTS]);
    const size_t before = cursor_left(&items);
    items.failed |= list->bytes_read > MOST_REREADINGS * (uint64_t)all + SPARE_BYTES;
    while (!items.failed && (is_old ? read_old_item : read_item)(&items, &sink))
        continue;
    list->bytes_read += before - cursor_left(&items);
    if (items.failed)
        unit_mark_damaged(unit);
}
