/* Reads entries and their attributes, with libdwarf's errors and allocations dealt with. */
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

bool entry_form_number(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name,
                       Dwarf_Half *form, uint64_t *number)
{
    Dwarf_Attribute attribute = attribute_of(reader, entry, name, form);
    if (!attribute)
        return false;
    const bool ok = read_number(reader, attribute, *form, number);
    dwarf_dealloc_attribute(attribute);
    return ok;
}

bool entry_number(struct debug_reader *reader, Dwarf_Die entry, Dwarf_Half name, uint64_t *number)
{
    Dwarf_Half form;
    return entry_form_number(reader, entry, name, &form, number);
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
