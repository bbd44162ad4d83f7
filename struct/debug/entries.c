/* Reads entries and their attributes, with libdwarf's errors and allocations dealt with. */
#include "common/memory.h"
#include "struct/debug/reader.h"

bool reader_ok(struct debug_reader *reader, int result)
{
    if (result == DW_DLV_ERROR) {
        dwarf_dealloc_error(reader->handle, reader->error);
        reader->error = NULL;
        if (reader->unit != NO_UNIT)
            reader->info->units[reader->unit].damaged = true;
    }
    return result == DW_DLV_OK;
}

Dwarf_Die entry_at(struct debug_reader *reader, uint64_t offset)
{
    Dwarf_Die entry = NULL;
    const int result = dwarf_offdie_b(reader->handle, offset, true, &entry, &reader->error);
    return reader_ok(reader, result) ? entry : NULL;
}

Dwarf_Die entry_child(struct debug_reader *reader, Dwarf_Die entry)
{
    Dwarf_Die child = NULL;
    return reader_ok(reader, dwarf_child(entry, &child, &reader->error)) ? child : NULL;
}

Dwarf_Die entry_sibling(struct debug_reader *reader, Dwarf_Die entry)
{
    Dwarf_Die sibling = NULL;
    const int result = dwarf_siblingof_b(reader->handle, entry, true, &sibling, &reader->error);
    return reader_ok(reader, result) ? sibling : NULL;
}

uint64_t entry_offset(struct debug_reader *reader, Dwarf_Die entry)
{
    Dwarf_Off offset = 0;
    return reader_ok(reader, dwarf_dieoffset(entry, &offset, &reader->error)) ? offset : 0;
}

bool entry_has(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Bool has = false;
    return reader_ok(reader, dwarf_hasattr(entry, name, &has, &reader->error)) && has;
}

/* NULL if it is absent, or its value is in another file. */
static Dwarf_Attribute attribute_of(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name,
                                    Dwarf_Half *form)
{
    Dwarf_Attribute attribute = NULL;
    if (!reader_ok(reader, dwarf_attr(entry, name, &attribute, &reader->error)))
        return NULL;
    if (reader_ok(reader, dwarf_whatform(attribute, form, &reader->error))) {
        if (*form != DW_FORM_GNU_ref_alt && *form != DW_FORM_GNU_strp_alt &&
            *form != DW_FORM_ref_sup4 && *form != DW_FORM_ref_sup8 && *form != DW_FORM_strp_sup)
            return attribute;
        reader->info->units[reader->unit].elsewhere = true;
    }
    dwarf_dealloc_attribute(attribute);
    return NULL;
}

static bool read_number(struct debug_reader *reader, Dwarf_Attribute attribute, Dwarf_Half form,
                        uint64_t *number)
{
    Dwarf_Unsigned value = 0;
    Dwarf_Signed signed_value = 0;
    int result;
    if (form == DW_FORM_sec_offset)
        result = dwarf_global_formref(attribute, &value, &reader->error);
    else if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
        result = dwarf_formsdata(attribute, &signed_value, &reader->error);
    else
        result = dwarf_formudata(attribute, &value, &reader->error);
    *number = value | (uint64_t)signed_value;
    return reader_ok(reader, result);
}

bool entry_number(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name, uint64_t *number)
{
    Dwarf_Half form;
    Dwarf_Attribute attribute = attribute_of(reader, entry, name, &form);
    if (!attribute)
        return false;
    const bool ok = read_number(reader, attribute, form, number);
    dwarf_dealloc_attribute(attribute);
    return ok;
}

const char *entry_string(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Half form;
    Dwarf_Attribute attribute = attribute_of(reader, entry, name, &form);
    if (!attribute)
        return NULL;
    char *text = NULL;
    const bool ok = reader_ok(reader, dwarf_formstring(attribute, &text, &reader->error));
    dwarf_dealloc_attribute(attribute);
    return ok && text && *text ? text : NULL;
}

uint64_t entry_origin(struct debug_reader *reader, Dwarf_Die entry)
{
    Dwarf_Half form;
    Dwarf_Attribute attribute = attribute_of(reader, entry, DW_AT_abstract_origin, &form);
    if (!attribute)
        attribute = attribute_of(reader, entry, DW_AT_specification, &form);
    if (!attribute)
        return 0;
    Dwarf_Off offset = 0;
    const bool ok = reader_ok(reader, dwarf_global_formref(attribute, &offset, &reader->error));
    dwarf_dealloc_attribute(attribute);
    return ok ? offset : 0;
}

/* Where ranges go, and what the next one is relative to. */
struct range_sink {
    struct range_list *list;
    const struct binary *binary;
    uint64_t base;
    uint32_t owner;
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

/* The base is applied here, since releases of libdwarf disagree on it. */
static void read_range_list(struct debug_reader *reader, Dwarf_Attribute attribute, Dwarf_Half form,
                            uint64_t value, struct range_sink *sink)
{
    Dwarf_Rnglists_Head head = NULL;
    Dwarf_Unsigned count = 0, offset;
    if (!reader_ok(reader, dwarf_rnglists_get_rle_head(attribute, form, value, &head, &count,
                                                       &offset, &reader->error)))
        return;
    bool discarded = false;
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned size, kind;
        Dwarf_Unsigned raw[2] = { 0 }, cooked[2] = { 0 };
        Dwarf_Bool unavailable = false;
        if (!reader_ok(reader, dwarf_get_rnglists_entry_fields_a(head, i, &size, &kind, &raw[0],
                                                                 &raw[1], &unavailable, &cooked[0],
                                                                 &cooked[1], &reader->error)))
            break;
        if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
            sink->base = kind == DW_RLE_base_address ? raw[0] : cooked[0];
            discarded = !sink->base || sink->base == UINT64_MAX;
        } else if (kind == DW_RLE_offset_pair) {
            if (!discarded)
                add_range(sink, sink->base + raw[0], sink->base + raw[1]);
        } else if (kind != DW_RLE_end_of_list && !unavailable) {
            add_range(sink, cooked[0], cooked[1]);
        }
    }
    dwarf_dealloc_rnglists_head(head);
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

void entry_ranges(struct debug_reader *reader, Dwarf_Die entry, uint64_t base, uint32_t owner,
                  struct range_list *list)
{
    struct range_sink sink = { list, reader->info->binary, base, owner };
    Dwarf_Half form, version = 0, offset_size;
    Dwarf_Attribute attribute = attribute_of(reader, entry, DW_AT_ranges, &form);
    if (!attribute) {
        read_bounds(reader, entry, &sink);
        return;
    }
    uint64_t value;
    dwarf_get_version_of_die(entry, &version, &offset_size);
    if (read_number(reader, attribute, form, &value)) {
        if (version >= 5)
            read_range_list(reader, attribute, form, value, &sink);
        else
            read_old_ranges(reader, entry, value, &sink);
    }
    dwarf_dealloc_attribute(attribute);
}
