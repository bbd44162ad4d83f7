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
    void *inflated;
};

struct binary {
    char *path;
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
void binary_close(struct binary *binary);

/* The first section of that name that has contents, or NULL. */
const struct section *binary_section(const struct binary *binary, const char *name);
bool binary_has_dwarf(const struct binary *binary);
/* Decompresses `section`, if it needs that, in place. Not for several threads at once. */
bool binary_inflate(struct binary *binary, const struct section *section);
/* What is loaded from `address` to the end of its segment; empty if nothing is. */
struct cursor binary_at(const struct binary *binary, uint64_t address);
/* The run of code that holds `address`, or NULL. */
const struct range *binary_code_at(const struct binary *binary, uint64_t address);

/*
 * For sorted `items` that each begin with a uint64_t key: how many have a key of at most `key`.
 * The last of these is the one that may hold an address.
 */
size_t count_up_to(const void *items, size_t count, size_t size, uint64_t key);

#endif
