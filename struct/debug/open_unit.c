/* Opens one unit for one thread, and finds the entries of a split one. */
#include <stdlib.h>

#include "common/memory.h"
#include "struct/debug/reader.h"

void unit_mark_damaged(const struct open_unit *unit)
{
    unit->info->units[unit->number].is_damaged = true;
}

static enum language language_of(uint64_t code)
{
    enum { FORTRAN_2018 = 0x2d, C_2017 = 0x2c, C_2023 = 0x3e, FORTRAN_2023 = 0x3f };
    switch (code) {
    case 0:
        return LANGUAGE_UNKNOWN;
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case C_2017:
    case C_2023:
    case DW_LANG_Mips_Assembler:
        return LANGUAGE_FLAT;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
    case FORTRAN_2018:
    case FORTRAN_2023:
        return LANGUAGE_FORTRAN;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    default:
        return LANGUAGE_SCOPED;
    }
}

/* Shows libdwarf the unit whose header has been read, and returns its first entry. */
static struct entry start_session(struct open_unit *unit)
{
    unit->sections.of[SECTION_INFO] = unit->header.bytes;
    unit->session = library_open(&unit->sections, &unit->handle);
    return entry_at(unit, unit->header.root);
}

/* The attribute of DWARF 5, or the one that GNU had for it before. */
static uint64_t either_number(struct entry root, Dwarf_Half name, Dwarf_Half old_name)
{
    return entry_number(root, root.unit->header.version >= 5 ? name : old_name).value;
}

static void read_root(struct entry root)
{
    struct open_unit *unit = root.unit;
    unit->addresses = either_number(root, DW_AT_addr_base, DW_AT_GNU_addr_base);
    unit->strings = entry_number(root, DW_AT_str_offsets_base).value;
    unit->range_lists = entry_number(root, DW_AT_rnglists_base).value;
    unit->base = entry_number(root, DW_AT_low_pc).value;
    unit->language = language_of(entry_number(root, DW_AT_language).value);
    unit->folder = entry_string(root, DW_AT_comp_dir);
    const struct number lines = entry_number(root, DW_AT_stmt_list);
    unit->lines = lines.form ? lines.value : NO_LINES;
}

struct open_unit *unit_open(struct debug_info *info, uint32_t number)
{
    const struct unit *listed = &info->units[number];
    const struct unit_file *file =
        number - info->shared.first < info->shared.count ? &info->shared : &info->own;
    struct open_unit *unit = memory_new(1, sizeof *unit);
    *unit = (struct open_unit){ .info = info,
                                .number = number,
                                .file = file,
                                .sections = file->dwarf.sections,
                                .lines = listed->lines };
    if (!unit_header_read(&unit->header, &unit->sections, listed->offset) ||
        unit->header.holds_types)
        return unit;
    const struct entry root = start_session(unit);
    if (root.die)
        read_root(root);
    else
        unit_mark_damaged(unit);
    entry_free(root);
    return unit;
}

/* Opens `split`, a copy of its skeleton, on the unit at `offset` if that has the right id. */
static bool try_split_unit(struct open_unit *split, const struct sections *sections,
                           uint64_t offset, uint64_t id)
{
    if (!unit_header_read(&split->header, sections, offset) || split->header.holds_types ||
        (split->header.version >= 5 && split->header.split_id != id))
        return false;
    const struct sections *own = &split->file->dwarf.sections;
    split->sections = *sections;
    split->sections.of[SECTION_ADDR] = own->of[SECTION_ADDR];
    split->sections.of[SECTION_RANGES] = own->of[SECTION_RANGES];
    /* Its tables follow their headers: a length, and four or eight bytes. */
    const unsigned length_size = split->header.offset_size == 8 ? 12 : 4;
    split->strings = split->header.version >= 5 ? length_size + 4 : 0;
    split->range_lists = length_size + 8;
    const struct entry root = start_session(split);
    const bool ok = root.die && (split->header.version >= 5 ||
                                 entry_number(root, DW_AT_GNU_dwo_id).value == id);
    if (ok)
        split->language = language_of(entry_number(root, DW_AT_language).value);
    entry_free(root);
    if (!ok)
        library_close(split->session);
    return ok;
}

static bool try_split_units(struct open_unit *split, const struct sections *sections, uint64_t id)
{
    struct unit_header header;
    for (uint64_t at = 0; unit_header_read(&header, sections, at); at += cursor_left(&header.bytes))
        if (try_split_unit(split, sections, at, id))
            return true;
    return false;
}

/* Frees `path`. */
static bool try_split_file(struct open_unit *split, char *path, uint64_t id)
{
    const bool ok = split_file_open(&split->split, path, 1) &&
                    try_split_units(split, &split->split.dwarf.sections, id);
    if (!ok)
        split_file_close(&split->split);
    free(path);
    return ok;
}

/* In the package, where the compiler wrote it, or beside a binary that has been moved. */
static bool find_split(struct open_unit *split, const char *name, const char *path, uint64_t id)
{
    const struct binary *binary = split->info->binary;
    struct sections packed;
    return (split_package_find(&split->info->package, id, &packed) &&
            try_split_units(split, &packed, id)) ||
           try_split_file(split, memory_string(path), id) ||
           try_split_file(split, binary_path_beside(binary, name), id) ||
           try_split_file(split, binary_path_beside(binary, path_base(name)), id);
}

void unit_follow_split(struct open_unit *unit)
{
    const struct entry root = entry_at(unit, unit->header.root);
    const bool is_new = unit->header.version >= 5;
    const char *name =
        root.die ? entry_string(root, is_new ? DW_AT_dwo_name : DW_AT_GNU_dwo_name) : NULL;
    if (!name) {
        entry_free(root);
        return;
    }
    const uint64_t id = is_new ? unit->header.split_id : entry_number(root, DW_AT_GNU_dwo_id).value;
    struct open_unit split = *unit;
    split.is_split = true;
    split.ranges = entry_number(root, DW_AT_GNU_ranges_base).value;
    entry_free(root);
    char *path =
        *name == '/' || !unit->folder ? memory_string(name) : path_join(unit->folder, name);
    if (find_split(&split, name, path, id)) {
        library_close(unit->session);
        *unit = split;
    } else {
        unit->info->units[unit->number].missing_split = names_keep(unit->info->names, path);
    }
    free(path);
}

void unit_close(struct open_unit *unit)
{
    if (!unit)
        return;
    library_close(unit->session);
    split_file_close(&unit->split);
    line_header_free(&unit->line_header);
    free(unit->files);
    free(unit->nodes);
    free(unit->ordinals);
    free(unit->functions.items);
    free(unit);
}
