/* Places a function's instructions and loops in the source: in which inlined call, at which line.
 */
#ifndef STRUCT_PLACEMENT_H
#define STRUCT_PLACEMENT_H

#include "struct/debug/debug.h"
#include "struct/flow/graph.h"

struct position {
    struct place place;
    uint32_t context;
};

struct placement {
    struct position *instructions;
    /* Where each loop statement stands. A loop's context is that of its parent, or inside it. */
    struct position *loops;
};

struct placement placement_create(const struct flow *flow, const struct function_source *source);
void placement_free(struct placement *placement);

/* Is `inner` the context `outer`, or inlined into it at any depth? */
bool context_within(const struct context *contexts, uint32_t inner, uint32_t outer);

#endif
