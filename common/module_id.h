/*
 * What identifies a binary, in a process's memory and on disk alike: its GNU build id in hex or,
 * without one, `hash-` and a hash of its executable segments.
 */
#ifndef COMMON_MODULE_ID_H
#define COMMON_MODULE_ID_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MODULE_ID_SIZE = 72 };

/* Where the segments' contents are. */
struct module_image {
    const Elf64_Phdr *segments;
    size_t segment_count;
    uintptr_t base;   /* the load bias, or the address of a file's first byte */
    size_t file_size; /* 0 for a loaded module, whose segments are at base + p_vaddr */
};

/* Both are async-signal-safe. The first is false if there is no build id; the second hashes. */
bool module_build_id(const struct module_image *image, char id[MODULE_ID_SIZE]);
void module_id(const struct module_image *image, char id[MODULE_ID_SIZE]);
/* A build id as text. Only its first 32 bytes count. */
void module_id_of_bytes(const uint8_t *bytes, size_t size, char *out);

#endif
