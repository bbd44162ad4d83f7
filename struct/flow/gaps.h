/* The last resort: guesses the bounds of functions in a gap that no table of the binary covers. */
#ifndef STRUCT_FLOW_GAPS_H
#define STRUCT_FLOW_GAPS_H

#include "struct/elf/binary.h"

/* The sorted addresses in a gap that the gap itself calls. The caller frees `targets`. */
struct gap_calls {
    uint64_t *targets;
    size_t count;
};

struct gap_calls gap_find_calls(const struct binary *binary, struct range gap);
/* The first address of `gap` that is not padding, or its end. */
uint64_t gap_skip_padding(const struct binary *binary, struct range gap);
/* Where the function at the start of `gap` ends: always after that start. */
uint64_t gap_function_end(const struct binary *binary, struct range gap,
                          const struct gap_calls *calls);

#endif
