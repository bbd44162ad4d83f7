/*
 * Split DWARF. The binary has only a skeleton of each unit, with its lines and addresses. The
 * entries are in a .dwo file for each unit, or in one .dwp package of them all.
 */
#ifndef STRUCT_DEBUG_SPLIT_H
#define STRUCT_DEBUG_SPLIT_H

#include "struct/debug/sections.h"

/* A zeroed one holds nothing. */
struct split_file {
    struct binary *binary;
    struct dwarf_file dwarf;
};

/* False, with `file` left holding nothing, if there is no ELF file at `path`. */
bool split_file_open(struct split_file *file, const char *path, unsigned jobs);
void split_file_close(struct split_file *file);
/* The parts of a package's sections that belong to the unit `id`. */
bool split_package_find(const struct split_file *package, uint64_t id, struct sections *sections);

#endif
