/*
 * The binaries that samples have met. A module is discovered when an address in it is first
 * unwound, without the loader's lock, and its record is never freed or changed. One that was
 * unloaded just stops matching. Async-signal-safe after modules_start.
 */
#ifndef MEASURE_RUNTIME_MODULES_H
#define MEASURE_RUNTIME_MODULES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/module_id.h"

enum { MODULE_LIMIT = 16384 };

struct module {
    uint32_t number;
    bool is_collector; /* set while the process starts */
    uintptr_t start, end, bias;
    uintptr_t frame_index;              /* .eh_frame_hdr, or 0 */
    uintptr_t tables_start, tables_end; /* the segment around it, which is safe to read */
    const void *link_map;
    uint64_t fingerprint;
    _Atomic uint64_t verified; /* the number of unloads at which it was last seen in place */
    char id[MODULE_ID_SIZE];
    char path[PATH_MAX];
};

void modules_start(void);
/* Around anything that may unload a module. */
void modules_begin_unload(void);
void modules_end_unload(void);
/* Grows with each of those. */
uint64_t modules_unload_count(void);
/* NULL for an address outside every binary. */
struct module *module_at(uintptr_t address);
/* Whether `address`, which was once in `module`, still is. */
bool module_holds(struct module *module, uintptr_t address);
const struct module *module_numbered(uint32_t number);

#endif
