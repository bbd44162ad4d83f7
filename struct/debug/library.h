/*
 * Hides the differences between libdwarf up to 20210528 and from 0.1 on. The library is handed
 * sections that are already in memory, so all threads share one decompressed copy.
 */
#ifndef STRUCT_DEBUG_LIBRARY_H
#define STRUCT_DEBUG_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

#include "config.h"
#include "struct/debug/sections.h"

#ifdef HAVE_LIBDWARF_H
#include <dwarf.h>
#include <libdwarf.h>
#else
#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#endif

struct library_session;

/* NULL on failure. The sections' contents must outlive the session. */
struct library_session *library_open(const struct sections *sections, Dwarf_Debug *handle);
void library_close(struct library_session *session);

#endif
