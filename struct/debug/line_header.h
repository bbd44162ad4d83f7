/*
 * The header of a line table, DWARF 2 to 5.
 *
 * Line tables are not read through libdwarf. Its release 20210528 starts each DWARF 5 sequence in
 * file 0 instead of file 1, which puts ordinary GCC and Clang code in the wrong file, and it joins
 * paths in static buffers, which threads overwrite.
 */
#ifndef STRUCT_DEBUG_LINE_HEADER_H
#define STRUCT_DEBUG_LINE_HEADER_H

#include <stdbool.h>

#include "common/cursor.h"
#include "struct/debug/sections.h"

/* Points into the sections. `name` is NULL for a number that is not in use. */
struct line_path {
    const char *name;
    uint64_t folder;
};

struct line_paths {
    struct line_path *items; /* by the numbers that DWARF uses */
    size_t count, capacity;
};

struct line_header {
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    const uint8_t *operand_counts; /* of the opcodes from 1 up to `opcode_base` */
    struct line_paths folders, files;
    struct cursor program;
};

/* Fills a zeroed header, which must be freed even on failure. `unit_folder` may be NULL. */
bool line_header_read(struct line_header *header, const struct sections *sections, uint64_t offset,
                      const char *unit_folder);
void line_header_free(struct line_header *header);
/* As absolute as the table allows, or NULL. The caller frees it. */
char *line_header_path(const struct line_header *header, uint64_t file);

#endif
