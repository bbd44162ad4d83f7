/* A unit's source files and line table. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "struct/debug/reader.h"

/* It may differ from the unit's own, and decides whether files are numbered from 0 or from 1. */
static uint64_t table_version(struct debug_reader *reader, Dwarf_Die root)
{
    const struct library_sections *sections = &reader->info->sections;
    uint64_t offset = 0;
    entry_number(reader, root, DW_AT_stmt_list, &offset);
    for (size_t i = 1; i < sections->count; i++) {
        if (strcmp(sections->items[i].name, ".debug_line") != 0)
            continue;
        struct cursor header = cursor_over(sections->items[i].bytes, sections->items[i].size);
        cursor_take(&header, offset);
        if (cursor_fixed(&header, 4) == UINT32_MAX) /* a 64-bit length follows */
            cursor_take(&header, 8);
        return cursor_fixed(&header, 2);
    }
    return 0;
}

static void load_files(struct debug_reader *reader, struct unit_cache *cache, Dwarf_Die root)
{
    char **files = NULL;
    Dwarf_Signed count = 0;
    if (!reader_ok(reader, dwarf_srcfiles(root, &files, &count, &reader->error)))
        return;
    cache->first_file = table_version(reader, root) < 5;
    cache->file_count = (size_t)count;
    cache->raw_files = memory_new(cache->file_count, sizeof *cache->raw_files);
    cache->files = memory_new(cache->file_count, sizeof *cache->files);
    for (size_t i = 0; i < cache->file_count; i++) {
        cache->raw_files[i] = memory_string(files[i]);
        dwarf_dealloc(reader->handle, files[i], DW_DLA_STRING);
    }
    dwarf_dealloc(reader->handle, files, DW_DLA_LIST);
}

const char *unit_file(struct debug_reader *reader, uint32_t unit, uint64_t number)
{
    struct unit_cache *cache = &reader->caches[unit];
    Dwarf_Die root = cache->has_files ? NULL : entry_at(reader, reader->info->units[unit].offset);
    cache->has_files = true;
    if (root) {
        load_files(reader, cache, root);
        dwarf_dealloc_die(root);
    }
    const uint64_t index = number - cache->first_file;
    if (index >= cache->file_count)
        return NULL;
    if (!cache->files[index])
        cache->files[index] = names_path(reader->info->names, cache->raw_files[index]);
    return cache->files[index];
}

/* Rows of rising addresses, the last of which only marks the end. */
struct sequence {
    uint64_t start;
    size_t first, count;
};

static int compare_sequences(const void *first, const void *second)
{
    const struct sequence *a = first, *b = second;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->first, b->first);
}

/* Returns whether the row ends its sequence. */
static bool read_row(struct debug_reader *reader, Dwarf_Line line, struct line_row *row)
{
    Dwarf_Addr address = 0;
    Dwarf_Unsigned number = 0, file = 0;
    Dwarf_Bool ends = false, statement = false;
    reader_ok(reader, dwarf_lineaddr(line, &address, &reader->error));
    reader_ok(reader, dwarf_lineendsequence(line, &ends, &reader->error));
    *row = (struct line_row){ .address = address };
    if (!ends && reader_ok(reader, dwarf_lineno(line, &number, &reader->error)) &&
        reader_ok(reader, dwarf_line_srcfileno(line, &file, &reader->error)) &&
        reader_ok(reader, dwarf_linebeginstatement(line, &statement, &reader->error)))
        *row = (struct line_row){ address, unit_file(reader, reader->unit, file), (uint32_t)number,
                                  statement };
    return ends;
}

/* Keeps the sequences in order of address, less those of code that the linker discarded. */
static void keep_sequences(struct debug_reader *reader, const struct line_row *rows,
                           struct sequence *sequences, size_t count)
{
    memory_sort(sequences, count, sizeof *sequences, compare_sequences);
    uint64_t reached = 1;
    for (const struct sequence *s = sequences; s < sequences + count; s++) {
        if (s->start < reached || !binary_code_at(reader->info->binary, s->start))
            continue;
        reader->rows = memory_grow(reader->rows, &reader->row_capacity,
                                   reader->row_count + s->count, sizeof *rows);
        for (const struct line_row *row = rows + s->first; row < rows + s->first + s->count;
             row++) {
            if (row->address >= reached) {
                reader->rows[reader->row_count++] = *row;
                reached = row->address;
            }
        }
    }
}

static void read_rows(struct debug_reader *reader, Dwarf_Line *lines, size_t count)
{
    struct line_row *rows = memory_new(count, sizeof *rows);
    struct sequence *sequences = NULL;
    size_t sequence_count = 0, capacity = 0;
    for (size_t i = 0, first = 0; i < count; i++) {
        if (!read_row(reader, lines[i], &rows[i]))
            continue;
        sequences = memory_grow(sequences, &capacity, sequence_count + 1, sizeof *sequences);
        sequences[sequence_count++] =
            (struct sequence){ rows[first].address, first, i + 1 - first };
        first = i + 1;
    }
    if (sequences)
        keep_sequences(reader, rows, sequences, sequence_count);
    free(sequences);
    free(rows);
}

void reader_load_rows(struct debug_reader *reader)
{
    Dwarf_Die root =
        reader->has_rows ? NULL : entry_at(reader, reader->info->units[reader->unit].offset);
    reader->has_rows = true;
    if (!root)
        return;
    Dwarf_Line_Context table = NULL;
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    if (reader_ok(reader, dwarf_srclines_b(root, &version, &table_count, &table, &reader->error))) {
        Dwarf_Line *lines = NULL;
        Dwarf_Signed count = 0;
        if (reader_ok(reader,
                      dwarf_srclines_from_linecontext(table, &lines, &count, &reader->error)))
            read_rows(reader, lines, (size_t)count);
        dwarf_srclines_dealloc_b(table);
    }
    dwarf_dealloc_die(root);
}
