/*
 * Divides a binary's code into functions. A function is one piece of code, or two where the
 * compiler moved its cold part away. Bounds come from, in this order, symbols, linkage stubs,
 * .eh_frame, DWARF and the instructions themselves. The table does not depend on which functions
 * will be analysed, and several threads may read it.
 */
#ifndef STRUCT_FUNCTIONS_H
#define STRUCT_FUNCTIONS_H

#include "struct/debug/debug.h"
#include "struct/elf/binary.h"
#include "struct/elf/symbols.h"

struct piece {
    struct range range;
    const char *symbol;      /* mangled, or NULL */
    const struct slot *stub; /* what a linkage stub jumps through */
    uint64_t handlers;       /* as in struct frame */
    const struct piece *hot; /* of a cold part: the piece with the function's entry */
    const struct piece *cold;
};

struct function_table {
    const struct binary *binary;
    const struct symbols *symbols;
    struct piece *pieces; /* sorted and disjoint */
    size_t count, capacity;
};

/* `debug` may be NULL. */
void functions_find(struct function_table *table, const struct binary *binary,
                    const struct symbols *symbols, struct debug_reader *debug);
void functions_free(struct function_table *table);
/* The piece that holds `address`, or NULL. */
const struct piece *functions_at(const struct function_table *table, uint64_t address);

#endif
