#include "struct/debug/split.h"

bool split_file_open(struct split_file *file, const char *path, unsigned jobs)
{
    *file = (struct split_file){ .binary = binary_open_companion(path) };
    if (file->binary)
        dwarf_file_load(&file->dwarf, file->binary, true, jobs);
    return file->binary != NULL;
}

void split_file_close(struct split_file *file)
{
    dwarf_file_free(&file->dwarf);
    binary_close(file->binary);
    *file = (struct split_file){ 0 };
}

/* A hash table from ids to rows, and for each row an offset and a size in each of some sections. */
struct package_index {
    uint64_t version, columns, rows, slots;
    struct cursor ids, numbers, headings, offsets, sizes;
};

static struct cursor take_table(struct cursor *c, uint64_t size)
{
    const uint8_t *bytes = cursor_take(c, size);
    return bytes ? cursor_over(bytes, size) : *c;
}

static uint64_t table_item(struct cursor table, uint64_t index, unsigned size)
{
    cursor_take(&table, index * size);
    return cursor_fixed(&table, size);
}

static bool read_index(struct package_index *index, struct cursor c)
{
    index->version = cursor_fixed(&c, 4);
    index->columns = cursor_fixed(&c, 4);
    index->rows = cursor_fixed(&c, 4);
    index->slots = cursor_fixed(&c, 4);
    index->ids = take_table(&c, 8 * index->slots);
    index->numbers = take_table(&c, 4 * index->slots);
    index->headings = take_table(&c, 4 * index->columns);
    index->offsets = take_table(&c, 4 * index->columns * index->rows);
    index->sizes = take_table(&c, 4 * index->columns * index->rows);
    return !c.failed;
}

/* From 1 on; 0 if there is none. */
static uint64_t find_row(const struct package_index *index, uint64_t id)
{
    for (uint64_t tries = 0; tries < index->slots; tries++) {
        const uint64_t slot = (id + tries * (id >> 32 | 1)) & (index->slots - 1);
        const uint64_t row = table_item(index->numbers, slot, 4);
        if (!row || table_item(index->ids, slot, 8) == id)
            return row <= index->rows ? row : 0;
    }
    return 0;
}

static enum debug_section section_of(const struct package_index *index, uint64_t column)
{
    /* DWARF's DW_SECT numbers. Before version 5, the last meant macros. */
    enum { INFO = 1, ABBREV = 3, STR_OFFSETS = 6, RNGLISTS = 8 };
    switch (table_item(index->headings, column, 4)) {
    case INFO:
        return SECTION_INFO;
    case ABBREV:
        return SECTION_ABBREV;
    case STR_OFFSETS:
        return SECTION_STR_OFFSETS;
    case RNGLISTS:
        return index->version >= 5 ? SECTION_RNGLISTS : SECTION_COUNT;
    default:
        return SECTION_COUNT;
    }
}

bool split_package_find(const struct split_file *package, uint64_t id, struct sections *sections)
{
    struct package_index index;
    *sections = package->dwarf.sections;
    if (!package->binary || !read_index(&index, sections->of[SECTION_CU_INDEX]))
        return false;
    const uint64_t row = find_row(&index, id);
    for (uint64_t column = 0; row && column < index.columns; column++) {
        const enum debug_section section = section_of(&index, column);
        const uint64_t cell = (row - 1) * index.columns + column;
        if (section == SECTION_COUNT)
            continue;
        struct cursor rest = section_from(sections, section, table_item(index.offsets, cell, 4));
        sections->of[section] = take_table(&rest, table_item(index.sizes, cell, 4));
    }
    return row != 0;
}
