/*
 * All that differs between the preloaded runtime and the one that is linked into a program, besides
 * wrap_next. measure/linkage/ has one file for each.
 */
#ifndef MEASURE_RUNTIME_LINKAGE_H
#define MEASURE_RUNTIME_LINKAGE_H

#include <link.h>
#include <stdbool.h>

#include "measure/collector.h"
#include "measure/shared/unwind_library.h"

/* Whether a child needs LD_PRELOAD to be measured. */
extern const bool linkage_needs_preload;

/* Runs first, and may complete the settings. False if this runtime is to stay out of the way. */
bool linkage_prepare(void);
/* Returns NULL, or why libunwind is not to be had. */
const char *linkage_libunwind(struct libunwind *unwind);
/* Whether a function is libc's own, as far as that can be told. */
bool linkage_is_libc(const void *function);
/* That of a preloaded library, or NULL. */
const struct tview_collector *linkage_find_collector(const char *name);
/* The list of modules, the program first, and _dl_find_object or NULL. */
const struct link_map *linkage_link_maps(void);
void *linkage_find_object(void);

/* The runtime's code, which is left out of stacks. The linker script gathers it. */
extern const char tview_code_start[] __attribute__((visibility("hidden")));
extern const char tview_accounting_end[] __attribute__((visibility("hidden")));
extern const char tview_code_end[] __attribute__((visibility("hidden")));

static inline bool linkage_is_own_code(uintptr_t address)
{
    return address >= (uintptr_t)tview_code_start && address < (uintptr_t)tview_code_end;
}

/* The part of it that calls other code only for its own ends. */
static inline bool linkage_is_accounting(uintptr_t address)
{
    return address >= (uintptr_t)tview_code_start && address < (uintptr_t)tview_accounting_end;
}

#endif
