/* Finds the separate files that hold a binary's symbols and debug information. */
#ifndef STRUCT_ELF_DEBUG_FILE_H
#define STRUCT_ELF_DEBUG_FILE_H

#include "struct/elf/binary.h"

/*
 * NULL if `binary` has debug information of its own, or no matching file is found. `*stale` is then
 * NULL or the path of one that belongs to another build; the caller frees it.
 */
struct binary *debug_file_open(const struct binary *binary, char **stale);
/*
 * The file to which dwz has moved what `file` shares with others, or NULL. `*name` is what `file`
 * calls it, or NULL.
 */
struct binary *debug_file_open_shared(const struct binary *file, const char **name);

#endif
