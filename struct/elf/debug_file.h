/* Finds the separate file that holds a stripped binary's symbols and debug information. */
#ifndef STRUCT_ELF_DEBUG_FILE_H
#define STRUCT_ELF_DEBUG_FILE_H

#include "struct/elf/binary.h"

/* NULL if `binary` has debug information of its own, or no matching file is found. */
struct binary *debug_file_open(const struct binary *binary);

#endif
