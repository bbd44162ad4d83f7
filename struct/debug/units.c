/* Opens the debug information, lists its compilation units, and keeps track of the current one. */
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "struct/debug/reader.h"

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

/* Empty if it is missing, or cannot be decompressed. */
static struct cursor load_section(struct debug_info *info, struct binary *file, const char *name)
{
    char old_name[32];
    snprintf(old_name, sizeof old_name, ".z%s", name + 1);
    const struct section *section = binary_section(file, name);
    if (!section)
        section = binary_section(file, old_name);
    if (section && binary_inflate(file, section))
        return cursor_over(section->bytes, section->size);
    info->incomplete |= section != NULL;
    return cursor_over("", 0);
}

/* The sections that are never needed, such as the large location lists, stay compressed. */
static void load_sections(struct debug_info *info, struct binary *file)
{
    static const char *const names[] = { ".debug_info",   ".debug_abbrev",   ".debug_line",
                                         ".debug_str",    ".debug_line_str", ".debug_str_offsets",
                                         ".debug_ranges", ".debug_addr" };
    info->sections.count = 1;
    for (size_t i = 0; i < LENGTH(names); i++) {
        const struct cursor contents = load_section(info, file, names[i]);
        if (cursor_left(&contents))
            info->sections.items[info->sections.count++] =
                (struct library_section){ names[i], contents.at, cursor_left(&contents) };
    }
    info->range_lists = load_section(info, file, ".debug_rnglists");
}

static enum language language_of(uint64_t code)
{
    enum { FORTRAN_2018 = 0x2d, C_2017 = 0x2c };
    switch (code) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case C_2017:
    case DW_LANG_Mips_Assembler:
        return LANGUAGE_FLAT;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case FORTRAN_2018:
        return LANGUAGE_FORTRAN;
    default:
        return LANGUAGE_SCOPED;
    }
}

static void add_unit(struct debug_reader *reader, Dwarf_Die root)
{
    struct debug_info *info = reader->info;
    const uint64_t offset = entry_offset(reader, root);
    info->units =
        memory_grow(info->units, &info->unit_capacity, info->unit_count + 1, sizeof *info->units);
    reader->unit = info->unit_count++;
    struct unit *unit = &info->units[reader->unit];
    unit->offset = offset;
    Dwarf_Addr base = 0;
    if (reader_ok(reader, dwarf_lowpc(root, &base, &reader->error)))
        unit->base = base;
    uint64_t language = 0;
    entry_number(reader, root, DW_AT_language, &language);
    unit->language = language_of(language);
    unit->elsewhere = !language && (entry_has(reader, root, DW_AT_dwo_name) ||
                                    entry_has(reader, root, DW_AT_GNU_dwo_name));
    entry_number(reader, root, DW_AT_rnglists_base, &unit->range_lists);
    entry_ranges(reader, root, reader->unit, reader->unit, &info->coverage);
    reader->unit = NO_UNIT;
}

/* Asks the units themselves what they cover: Clang writes no .debug_aranges. */
static void list_units(struct debug_reader *reader)
{
    for (;;) {
        Dwarf_Unsigned length, type_offset, next;
        Dwarf_Half version, address_size, offset_size, extension_size, type;
        Dwarf_Off abbreviations;
        Dwarf_Sig8 signature;
        const int result = dwarf_next_cu_header_d(
            reader->handle, true, &length, &version, &abbreviations, &address_size, &offset_size,
            &extension_size, &signature, &type_offset, &next, &type, &reader->error);
        if (!reader_ok(reader, result)) {
            reader->info->incomplete |= result == DW_DLV_ERROR;
            return;
        }
        Dwarf_Die root = entry_sibling(reader, NULL);
        if (root) {
            add_unit(reader, root);
            dwarf_dealloc_die(root);
        } else {
            reader->info->incomplete = true;
        }
    }
}

struct debug_info *debug_open(struct binary *file, const struct binary *binary,
                              const struct symbols *symbols, struct names *names)
{
    if (!binary_has_dwarf(file))
        return NULL;
    struct debug_info *info = memory_new(1, sizeof *info);
    *info = (struct debug_info){ .binary = binary, .symbols = symbols, .names = names };
    load_sections(info, file);
    info->first_reader = debug_reader_create(info);
    if (info->first_reader->session)
        list_units(info->first_reader);
    else
        info->incomplete = true;
    ranges_sort(&info->coverage);
    return info;
}

void debug_close(struct debug_info *info)
{
    if (!info)
        return;
    debug_reader_destroy(info->first_reader);
    free(info->units);
    free(info->coverage.items);
    free(info);
}

uint32_t debug_unit_at(const struct debug_info *info, uint64_t address)
{
    const struct owned_range *found = ranges_find(&info->coverage, address);
    return found ? found->owner : NO_UNIT;
}

uint32_t unit_of_entry(const struct debug_info *info, uint64_t offset)
{
    const size_t n = count_up_to(info->units, info->unit_count, sizeof *info->units, offset);
    return n ? (uint32_t)n - 1 : NO_UNIT;
}

struct debug_losses debug_losses(const struct debug_info *info)
{
    struct debug_losses losses = { .damaged = info->incomplete };
    for (size_t i = 0; i < info->unit_count; i++) {
        losses.damaged += info->units[i].damaged;
        losses.elsewhere += info->units[i].elsewhere;
    }
    return losses;
}

struct debug_reader *debug_first_reader(struct debug_info *info)
{
    return info->first_reader;
}

struct debug_reader *debug_reader_create(struct debug_info *info)
{
    struct debug_reader *reader = memory_new(1, sizeof *reader);
    reader->info = info;
    reader->unit = NO_UNIT;
    reader->identified.key_size = sizeof(uint64_t);
    reader->session = library_open(&info->sections, &reader->handle);
    return reader;
}

static void empty_cache(struct unit_cache *cache)
{
    line_header_free(&cache->header);
    free(cache->files);
    free(cache->nodes);
    free(cache->functions.items);
    *cache = (struct unit_cache){ 0 };
}

void debug_reader_destroy(struct debug_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; reader->caches && i < reader->info->unit_count; i++)
        empty_cache(&reader->caches[i]);
    free(reader->caches);
    free(reader->rows);
    free(reader->copies);
    free(reader->identities);
    key_table_free(&reader->identified);
    library_close(reader->session);
    free(reader);
}

bool reader_enter(struct debug_reader *reader, uint64_t address)
{
    const uint32_t unit = debug_unit_at(reader->info, address);
    if (unit == NO_UNIT || !reader->session)
        return false;
    if (unit == reader->unit)
        return true;
    if (!reader->caches)
        reader->caches = memory_new(reader->info->unit_count, sizeof *reader->caches);
    if (reader->unit != NO_UNIT)
        empty_cache(&reader->caches[reader->unit]);
    reader->unit = unit;
    reader->has_rows = reader->has_copies = false;
    reader->row_count = reader->copy_count = 0;
    key_table_free(&reader->identified);
    return true;
}
