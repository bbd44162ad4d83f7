/*
 * Hides the differences between libdwarf up to 20210528 and from 0.1 on. The library is handed
 * sections that are already in memory, so all threads share one decompressed copy.
 */
#ifndef STRUCT_DEBUG_LIBRARY_H
#define STRUCT_DEBUG_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

#include "config.h"

#ifdef HAVE_LIBDWARF_H
#include <dwarf.h>
#include <libdwarf.h>
#else
#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#endif

struct library_section {
    const char *name;
    const uint8_t *bytes;
    size_t size;
};

/* The first is unused, as in ELF. */
struct library_sections {
    struct library_section items[16];
    size_t count;
};

struct library_session;

/* NULL on failure. The sections must outlive the session. */
struct library_session *library_open(struct library_sections *sections, Dwarf_Debug *handle);
void library_close(struct library_session *session);
void library_free_ranges(Dwarf_Debug handle, Dwarf_Ranges *ranges, Dwarf_Signed count);

#endif
