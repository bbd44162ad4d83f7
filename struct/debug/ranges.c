/*
 * The addresses that an entry covers. DWARF 5's range lists are decoded here: libdwarf's releases
 * disagree on their base address, and 20210528 crashes on a damaged one.
 */
#include "common/memory.h"
#include "struct/debug/reader.h"

/* Where ranges go, and what the next one is relative to. */
struct range_sink {
    struct range_list *list;
    const struct binary *binary;
    uint64_t base;
    uint32_t owner;
    bool discarded; /* the base is that of code which the linker left out */
};

static void add_range(const struct range_sink *sink, uint64_t start, uint64_t end)
{
    if (!start || start >= end || !binary_code_at(sink->binary, start))
        return;
    struct range_list *list = sink->list;
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = (struct owned_range){ { start, end }, sink->owner };
}

static void read_old_ranges(struct debug_reader *reader, Dwarf_Die entry, uint64_t offset,
                            struct range_sink *sink)
{
    Dwarf_Ranges *ranges = NULL;
    Dwarf_Signed count = 0;
    Dwarf_Unsigned size;
    Dwarf_Off real_offset;
    if (!reader_ok(reader, dwarf_get_ranges_b(reader->handle, offset, entry, &real_offset, &ranges,
                                              &count, &size, &reader->error)))
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        if (ranges[i].dwr_type == DW_RANGES_ADDRESS_SELECTION)
            sink->base = ranges[i].dwr_addr2;
        else if (ranges[i].dwr_type == DW_RANGES_ENTRY)
            add_range(sink, sink->base + ranges[i].dwr_addr1, sink->base + ranges[i].dwr_addr2);
    }
    library_free_ranges(reader->handle, ranges, count);
}

static uint64_t indexed_address(struct debug_reader *reader, Dwarf_Die entry, struct cursor *list)
{
    Dwarf_Addr address = 0;
    const uint64_t index = cursor_varint(list);
    if (index > UINT32_MAX ||
        !reader_ok(reader, dwarf_debug_addr_index_to_addr(entry, index, &address, &reader->error)))
        list->failed = true;
    return address;
}

/* Reads one item of a DWARF 5 list. False at its end. */
static bool read_item(struct debug_reader *reader, Dwarf_Die entry, struct cursor *list,
                      struct range_sink *sink)
{
    const uint64_t kind = cursor_fixed(list, 1);
    uint64_t start, end;
    switch (kind) {
    case DW_RLE_end_of_list:
        return false;
    case DW_RLE_base_address:
    case DW_RLE_base_addressx:
        sink->base = kind == DW_RLE_base_address ? cursor_fixed(list, 8)
                                                 : indexed_address(reader, entry, list);
        sink->discarded = !sink->base || sink->base == UINT64_MAX;
        return !list->failed;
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
        start = indexed_address(reader, entry, list);
        end = kind == DW_RLE_startx_endx ? indexed_address(reader, entry, list)
                                         : start + cursor_varint(list);
        break;
    default:
        list->failed = true;
        return false;
    }
    if (!list->failed)
        add_range(sink, start, end);
    return !list->failed;
}

static void read_bounds(struct debug_reader *reader, Dwarf_Die entry, const struct range_sink *sink)
{
    Dwarf_Addr low = 0, high = 0;
    Dwarf_Half form;
    enum Dwarf_Form_Class class = DW_FORM_CLASS_UNKNOWN;
    if (reader_ok(reader, dwarf_lowpc(entry, &low, &reader->error)) &&
        reader_ok(reader, dwarf_highpc_b(entry, &high, &form, &class, &reader->error)))
        add_range(sink, low, class == DW_FORM_CLASS_CONSTANT ? low + high : high);
}

void entry_ranges(struct debug_reader *reader, Dwarf_Die entry, uint32_t unit_number,
                  uint32_t owner, struct range_list *list)
{
    struct unit *unit = &reader->info->units[unit_number];
    struct range_sink sink = { list, reader->info->binary, unit->base, owner, false };
    uint64_t value;
    Dwarf_Half form, version = 0, offset_size = 0;
    if (!entry_form_number(reader, entry, DW_AT_ranges, &form, &value)) {
        read_bounds(reader, entry, &sink);
        return;
    }
    dwarf_get_version_of_die(entry, &version, &offset_size);
    if (version < 5) {
        read_old_ranges(reader, entry, value, &sink);
        return;
    }
    struct cursor items = reader->info->range_lists;
    if (form == DW_FORM_rnglistx) {
        cursor_take(&items, unit->range_lists);
        struct cursor offsets = items;
        cursor_take(&offsets, value * offset_size);
        value = cursor_fixed(&offsets, offset_size);
        items.failed |= offsets.failed;
    }
    cursor_take(&items, value);
    while (!items.failed && read_item(reader, entry, &items, &sink))
        continue;
    if (items.failed)
        unit->damaged = true;
}
