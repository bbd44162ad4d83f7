/* Opens the debug information, lists its compilation units, and finds what code each covers. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/parallel.h"
#include "struct/debug/reader.h"
#include "struct/elf/debug_file.h"

static void add_unit(struct debug_info *info, uint64_t offset, uint64_t lines)
{
    info->units =
        memory_grow(info->units, &info->unit_capacity, info->unit_count + 1, sizeof *info->units);
    info->units[info->unit_count].offset = offset;
    info->units[info->unit_count++].lines = lines;
}

static bool is_boundary(const struct sections *sections, uint64_t offset)
{
    struct unit_header header;
    return offset == cursor_left(&sections->of[SECTION_INFO]) ||
           unit_header_read(&header, sections, offset);
}

/* The first place from `offset` on that looks like a unit with another after it, or the end. */
static uint64_t search_unit(const struct sections *sections, uint64_t offset)
{
    struct unit_header header;
    for (; offset < cursor_left(&sections->of[SECTION_INFO]); offset++)
        if (unit_header_read(&header, sections, offset) &&
            is_boundary(sections, offset + cursor_left(&header.bytes)))
            break;
    return offset;
}

/* How many bad headers follow one another from `*offset`; 0 if their lengths lead astray. */
static unsigned step_over_damage(const struct sections *sections, uint64_t *offset)
{
    enum { MOST_IN_A_ROW = 8, LEAST_UNIT = 11 };
    struct unit_header header;
    uint64_t at = *offset;
    for (unsigned count = 1; count <= MOST_IN_A_ROW; count++) {
        unit_header_read(&header, sections, at);
        if (cursor_left(&header.bytes) < LEAST_UNIT)
            break;
        at += cursor_left(&header.bytes);
        if (is_boundary(sections, at)) {
            *offset = at;
            return count;
        }
    }
    return 0;
}

static void list_units(struct debug_info *info, struct unit_file *file)
{
    const struct sections *sections = &file->dwarf.sections;
    file->first = info->unit_count;
    uint64_t search_from = 1; /* the length of the latest unit may be what is wrong */
    for (uint64_t offset = 0; offset < cursor_left(&sections->of[SECTION_INFO]);) {
        struct unit_header header;
        if (unit_header_read(&header, sections, offset)) {
            add_unit(info, offset, NO_LINES);
            search_from = offset + 1;
            offset += cursor_left(&header.bytes);
            continue;
        }
        const unsigned count = step_over_damage(sections, &offset);
        info->lost_units += count ? count : 1;
        if (!count)
            offset = search_unit(sections, search_from);
    }
    file->count = info->unit_count - file->first;
}

/* The units from `first` on, and what each worker has found that they cover. */
struct survey {
    struct debug_info *info;
    uint32_t first;
    struct range_list *found;
};

static void add_line_coverage(struct open_unit *unit, struct range_list *list)
{
    struct line_rows rows = { 0 };
    unit_rows(unit, &rows);
    for (size_t first = 0, i = 0; i < rows.count; i++) {
        if (rows.items[i].file)
            continue;
        const struct range range = { rows.items[first].address, rows.items[i].address };
        ranges_add(list, unit->info->binary, (struct owned_range){ range, unit->number });
        first = i + 1;
    }
    free(rows.items);
}

/* Asks the unit itself, since Clang writes no .debug_aranges, or else its line table. */
static void survey_unit(void *state, size_t item, unsigned worker)
{
    const struct survey *survey = state;
    struct range_list *list = &survey->found[worker];
    struct open_unit *unit = unit_open(survey->info, survey->first + item);
    const struct entry root = entry_at(unit, unit->header.root);
    const size_t known = list->count;
    if (root.die)
        entry_ranges(root, unit->number, list);
    /* Strict DWARF 2 cannot give several ranges. */
    if (list->count == known &&
        (!root.die || (unit->header.version == 2 && entry_tag(root) == DW_TAG_compile_unit)))
        add_line_coverage(unit, list);
    survey->info->units[unit->number].lines = unit->lines;
    entry_free(root);
    unit_close(unit);
}

static void survey_units(struct debug_info *info, uint32_t first, unsigned jobs)
{
    struct survey survey = { info, first, memory_new(jobs, sizeof *survey.found) };
    parallel_for(info->unit_count - first, jobs, survey_unit, &survey);
    for (unsigned worker = 0; worker < jobs; worker++) {
        for (size_t i = 0; i < survey.found[worker].count; i++)
            ranges_add(&info->coverage, info->binary, survey.found[worker].items[i]);
        free(survey.found[worker].items);
    }
    free(survey.found);
}

/* A line table whose unit is damaged or stripped stands in for it. */
static void add_bare_tables(struct debug_info *info, unsigned jobs)
{
    const uint32_t first = info->unit_count;
    struct key_table taken = { .key_size = sizeof(uint64_t) };
    for (uint32_t i = 0; i < info->own.count; i++)
        key_table_add(&taken, &info->units[info->own.first + i].lines);
    const struct cursor all = info->own.dwarf.sections.of[SECTION_LINE];
    for (struct cursor rest = all; cursor_left(&rest);) {
        const uint64_t offset = (uint64_t)(rest.at - all.at);
        const struct cursor table = take_counted(&rest, &(unsigned){ 0 });
        if ((cursor_left(&table) || rest.failed) &&
            key_table_find(&taken, &offset) == INTERN_MISSING)
            add_unit(info, UINT64_MAX, offset);
    }
    key_table_free(&taken);
    survey_units(info, first, jobs);
}

static void open_shared_file(struct debug_info *info, const struct binary *file, unsigned jobs)
{
    info->shared_binary = debug_file_open_shared(file, &info->shared_name);
    if (!info->shared_binary)
        return;
    dwarf_file_load(&info->shared.dwarf, info->shared_binary, false, jobs);
    list_units(info, &info->shared);
}

static void open_package(struct debug_info *info, const struct binary *binary, unsigned jobs)
{
    char *path = memory_printf("%s.dwp", binary->real_path);
    if (!info->package.binary)
        split_file_open(&info->package, path, jobs);
    free(path);
}

struct debug_info *debug_open(const struct binary *file, const struct binary *binary,
                              const struct symbols *symbols, struct names *names, unsigned jobs)
{
    if (!binary_has_dwarf(file))
        return NULL;
    struct debug_info *info = memory_new(1, sizeof *info);
    *info = (struct debug_info){ .binary = binary, .symbols = symbols, .names = names };
    dwarf_file_load(&info->own.dwarf, file, false, jobs);
    open_shared_file(info, file, jobs);
    open_package(info, binary, jobs);
    open_package(info, file, jobs);
    list_units(info, &info->own);
    survey_units(info, info->own.first, jobs);
    if (!info->own.count || debug_losses(info).damaged)
        add_bare_tables(info, jobs);
    ranges_sort(&info->coverage);
    return info;
}

void debug_close(struct debug_info *info)
{
    if (!info)
        return;
    dwarf_file_free(&info->own.dwarf);
    dwarf_file_free(&info->shared.dwarf);
    binary_close(info->shared_binary);
    split_file_close(&info->package);
    free(info->units);
    free(info->coverage.items);
    free(info);
}

uint32_t debug_unit_at(const struct debug_info *info, uint64_t address)
{
    const struct owned_range *found = ranges_find(&info->coverage, address);
    return found ? found->owner : NO_UNIT;
}

struct debug_losses debug_losses(const struct debug_info *info)
{
    struct debug_losses losses = {
        .damaged = info->lost_units,
        .has_damaged_section = info->own.dwarf.is_damaged || info->shared.dwarf.is_damaged,
        .has_oversized_section = info->own.dwarf.is_too_large || info->shared.dwarf.is_too_large,
    };
    for (size_t i = 0; i < info->unit_count; i++) {
        const struct unit *unit = &info->units[i];
        losses.damaged += unit->is_damaged;
        if (unit->missing_split && !losses.split++)
            losses.split_path = unit->missing_split;
        if (unit->lacks_shared)
            losses.shared_path = info->shared_name ? info->shared_name : "a file without a name";
    }
    return losses;
}
