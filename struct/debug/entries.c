/*
 * Reads entries and their attributes, with libdwarf's errors and allocations dealt with. Values
 * that are indexes, or are in another file, are looked up here, since libdwarf sees only one unit.
 */
#include "struct/debug/reader.h"

static bool succeeded(struct open_unit *unit, int result)
{
    if (result == DW_DLV_ERROR) {
        dwarf_dealloc_error(unit->handle, unit->error);
        unit->error = NULL;
        unit_mark_damaged(unit);
    }
    return result == DW_DLV_OK;
}

struct entry entry_at(struct open_unit *unit, uint64_t offset)
{
    Dwarf_Die die = NULL;
    const bool ok = unit->session &&
                    succeeded(unit, dwarf_offdie_b(unit->handle, offset, true, &die, &unit->error));
    return (struct entry){ ok ? die : NULL, unit };
}

struct entry entry_child(struct entry entry)
{
    Dwarf_Die die = NULL;
    const bool ok = succeeded(entry.unit, dwarf_child(entry.die, &die, &entry.unit->error));
    return (struct entry){ ok ? die : NULL, entry.unit };
}

struct entry entry_sibling(struct entry entry)
{
    struct open_unit *unit = entry.unit;
    Dwarf_Die die = NULL;
    const int result = dwarf_siblingof_b(unit->handle, entry.die, true, &die, &unit->error);
    return (struct entry){ succeeded(unit, result) ? die : NULL, unit };
}

void entry_free(struct entry entry)
{
    if (entry.die)
        dwarf_dealloc_die(entry.die);
}

uint64_t entry_offset(struct entry entry)
{
    Dwarf_Off offset = 0;
    const int result = dwarf_dieoffset(entry.die, &offset, &entry.unit->error);
    return succeeded(entry.unit, result) ? offset : 0;
}

uint16_t entry_tag(struct entry entry)
{
    Dwarf_Half tag = 0;
    return succeeded(entry.unit, dwarf_tag(entry.die, &tag, &entry.unit->error)) ? tag : 0;
}

bool entry_has(struct entry entry, Dwarf_Half name)
{
    Dwarf_Bool has = false;
    return succeeded(entry.unit, dwarf_hasattr(entry.die, name, &has, &entry.unit->error)) && has;
}

/* NULL if it is absent. */
static Dwarf_Attribute attribute_of(struct entry entry, Dwarf_Half name, Dwarf_Half *form)
{
    struct open_unit *unit = entry.unit;
    Dwarf_Attribute attribute = NULL;
    if (!succeeded(unit, dwarf_attr(entry.die, name, &attribute, &unit->error)))
        return NULL;
    if (succeeded(unit, dwarf_whatform(attribute, form, &unit->error)))
        return attribute;
    dwarf_dealloc_attribute(attribute);
    return NULL;
}

bool entry_is_skipped_whole(struct entry entry)
{
    Dwarf_Half has_children = true, form = 0;
    dwarf_die_abbrev_children_flag(entry.die, &has_children);
    Dwarf_Attribute link = has_children ? attribute_of(entry, DW_AT_sibling, &form) : NULL;
    if (link)
        dwarf_dealloc_attribute(link);
    return !has_children || (link && form != DW_FORM_ref_addr);
}

static uint64_t table_item(const struct open_unit *unit, struct cursor table, uint64_t index,
                           unsigned size)
{
    cursor_take(&table, index <= UINT32_MAX ? index * size : UINT64_MAX);
    const uint64_t item = cursor_fixed(&table, size);
    if (table.failed)
        unit_mark_damaged(unit);
    return item;
}

uint64_t unit_address(const struct open_unit *unit, uint64_t index)
{
    return table_item(unit, section_from(&unit->sections, SECTION_ADDR, unit->addresses), index, 8);
}

static bool read_number(struct open_unit *unit, Dwarf_Attribute attribute, struct number *number)
{
    Dwarf_Unsigned value = 0;
    Dwarf_Signed signed_value = 0;
    int result;
    switch (number->form) {
    case DW_FORM_addr:
        number->is_address = true;
        result = dwarf_formaddr(attribute, &value, &unit->error);
        break;
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        number->is_address = true;
        result = dwarf_get_debug_addr_index(attribute, &value, &unit->error);
        value = result == DW_DLV_OK ? unit_address(unit, value) : 0;
        break;
    case DW_FORM_sec_offset:
        result = dwarf_global_formref(attribute, &value, &unit->error);
        break;
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        result = dwarf_formsdata(attribute, &signed_value, &unit->error);
        break;
    default:
        result = dwarf_formudata(attribute, &value, &unit->error);
    }
    number->value = value | (uint64_t)signed_value;
    return succeeded(unit, result);
}

struct number entry_number(struct entry entry, Dwarf_Half name)
{
    struct number number = { 0 };
    Dwarf_Attribute attribute = attribute_of(entry, name, &number.form);
    const bool ok = attribute && read_number(entry.unit, attribute, &number);
    if (attribute)
        dwarf_dealloc_attribute(attribute);
    return ok ? number : (struct number){ 0 };
}

/* The file that dwz has moved common entries and strings to, or NULL. */
static const struct unit_file *shared_file(const struct open_unit *unit)
{
    if (unit->info->shared_binary)
        return &unit->info->shared;
    unit->info->units[unit->number].lacks_shared = true;
    return NULL;
}

static const char *string_in(const struct open_unit *unit, const struct sections *sections,
                             uint64_t offset)
{
    struct cursor c = section_from(sections, SECTION_STR, offset);
    const char *text = cursor_string(&c);
    if (c.failed)
        unit_mark_damaged(unit);
    return text;
}

static const char *read_string(struct open_unit *unit, Dwarf_Attribute attribute, Dwarf_Half form)
{
    Dwarf_Unsigned value = 0;
    char *text = NULL;
    switch (form) {
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        if (!succeeded(unit, dwarf_get_debug_str_index(attribute, &value, &unit->error)))
            return NULL;
        value = table_item(unit, section_from(&unit->sections, SECTION_STR_OFFSETS, unit->strings),
                           value, unit->header.offset_size);
        return string_in(unit, &unit->sections, value);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
        if (!shared_file(unit) ||
            !succeeded(unit, dwarf_global_formref(attribute, &value, &unit->error)))
            return NULL;
        return string_in(unit, &unit->info->shared.dwarf.sections, value);
    default:
        return succeeded(unit, dwarf_formstring(attribute, &text, &unit->error)) ? text : NULL;
    }
}

const char *entry_string(struct entry entry, Dwarf_Half name)
{
    Dwarf_Half form;
    Dwarf_Attribute attribute = attribute_of(entry, name, &form);
    if (!attribute)
        return NULL;
    const char *text = read_string(entry.unit, attribute, form);
    dwarf_dealloc_attribute(attribute);
    return text && *text ? text : NULL;
}

static uint64_t id_in_file(const struct open_unit *unit, const struct unit_file *file,
                           uint64_t offset)
{
    const struct unit *units = unit->info->units + (file ? file->first : 0);
    const uint32_t n = file ? count_up_to(units, file->count, sizeof *units, offset) : 0;
    return n ? entry_id(file->first + n - 1, offset - units[n - 1].offset) : 0;
}

static bool read_reference(struct entry entry, Dwarf_Attribute attribute, Dwarf_Half form,
                           uint64_t *offset)
{
    struct open_unit *unit = entry.unit;
    Dwarf_Off value = 0;
    /* libdwarf knows only the size of these two. */
    const bool by_hand = form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8;
    const bool ok =
        succeeded(unit, by_hand ? dwarf_attr_offset(entry.die, attribute, &value, &unit->error)
                                : dwarf_global_formref(attribute, &value, &unit->error));
    struct cursor c = section_from(&unit->sections, SECTION_INFO, value);
    *offset = by_hand ? cursor_fixed(&c, form == DW_FORM_ref_sup4 ? 4 : 8) : value;
    return ok;
}

uint64_t entry_origin(struct entry entry)
{
    struct open_unit *unit = entry.unit;
    Dwarf_Half form;
    Dwarf_Attribute attribute = attribute_of(entry, DW_AT_abstract_origin, &form);
    if (!attribute)
        attribute = attribute_of(entry, DW_AT_specification, &form);
    if (!attribute)
        return 0;
    uint64_t offset;
    const bool ok = read_reference(entry, attribute, form, &offset);
    dwarf_dealloc_attribute(attribute);
    if (!ok)
        return 0;
    if (form == DW_FORM_GNU_ref_alt || form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8)
        return id_in_file(unit, shared_file(unit), offset);
    if (form != DW_FORM_ref_addr)
        return entry_id(unit->number, offset);
    const uint64_t id = id_in_file(unit, unit->is_split ? NULL : unit->file, offset);
    if (!id)
        unit_mark_damaged(unit);
    return id;
}

struct place entry_call(struct entry entry)
{
    const struct number file = entry_number(entry, DW_AT_call_file);
    return (struct place){ file.form ? unit_file(entry.unit, file.value) : NULL,
                           (uint32_t)entry_number(entry, DW_AT_call_line).value };
}
