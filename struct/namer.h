/*
 * Gives a function and the calls inlined into it their names: from DWARF, from a symbol, or made of
 * its address. An OpenMP region is named after its function and line: `solve::{OpenMP region@40}`.
 */
#ifndef STRUCT_NAMER_H
#define STRUCT_NAMER_H

#include "struct/functions.h"

struct namer {
    const struct function_table *functions;
    struct names *names;
    const char *module;
    struct debug_reader *reader; /* may be NULL */
};

/* As debug_describe, but no name is NULL. */
struct function_source namer_describe(const struct namer *namer, const struct piece *function);

#endif
