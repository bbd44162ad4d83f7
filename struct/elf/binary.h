/* One 64-bit little-endian ELF file: a program, a shared library or the debug file of either. */
#ifndef STRUCT_ELF_BINARY_H
#define STRUCT_ELF_BINARY_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/cursor.h"
#include "common/error.h"
#include "common/file.h"
#include "common/module_id.h"

struct range {
    uint64_t start, end;
};

struct section {
    const char *name;
    uint32_t type, link;
    uint64_t flags, address, entry_size;
    const uint8_t *bytes; /* never NULL */
    size_t size;          /* 0 if the contents are not in the file */
};

struct binary {
    char *path, *real_path;
    struct mapped_file file;
    Elf64_Ehdr header;
    struct module_image image;
    struct Elf *elf;
    struct section *sections;
    size_t section_count;
    struct range *code; /* what is executable; sorted and disjoint */
    size_t code_count;
};

/* NULL on failure. */
struct binary *binary_open(const char *path, struct error *err);
/* A file of debug information, which may be an object file. NULL on failure. */
struct binary *binary_open_companion(const char *path);
void binary_close(struct binary *binary);

/* From a table of strings; "" if there is none at `offset`. */
const char *section_string(const struct section *table, uint64_t offset);

/* The first section of that name that has contents, or NULL. */
const struct section *binary_section(const struct binary *binary, const char *name);
/* The last. In an object file, units of types come first, each in a section of its own. */
const struct section *binary_last_section(const struct binary *binary, const char *name);
bool binary_has_dwarf(const struct binary *binary);
/* Where `name` leads from the folder that really holds the binary. The caller frees it. */
char *binary_path_beside(const struct binary *binary, const char *name);
/* What is loaded from `address` to the end of its segment; empty if nothing is. */
struct cursor binary_at(const struct binary *binary, uint64_t address);
/* The run of code that holds `address`, or NULL. */
const struct range *binary_code_at(const struct binary *binary, uint64_t address);

/*
 * For sorted `items` that each begin with a uint64_t key: how many have a key of at most `key`.
 * The last of these is the one that may hold an address.
 */
static inline size_t count_up_to(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0;
    while (count) {
        const size_t half = count / 2;
        const bool passes = *(const uint64_t *)((const char *)items + (low + half) * size) <= key;
        low += passes ? count - half : 0;
        count = half;
    }
    return low;
}

#endif
