/* Places a function's instructions and loops: in which inlined call, and at which line. */
#ifndef STRUCT_PLACEMENT_H
#define STRUCT_PLACEMENT_H

#include "struct/debug/debug.h"
#include "struct/flow/graph.h"
#include "struct/source/statements.h"

struct position {
    struct place place;
    uint32_t context;
};

struct placement {
    struct position *instructions;
    /* Where each loop statement stands. A loop's context is that of its parent, or inside it. */
    struct position *loops;
    /* For each loop: if it has the place of its parent, are the two one loop in an odd shape? */
    bool *joined;
    const struct statement **statements; /* for each loop; NULL unless its source shows it */
    bool *is_vector_leaf;                /* for each loop: is it vectorised, with no loop in it? */
    bool has_lines;                      /* whether there are loops, and lines to place them by */
};

/* The source may show that a loop of `flow` is two with one header, which are then set apart. */
struct placement placement_create(struct flow *flow, const struct function_source *source,
                                  struct sources *sources);
void placement_free(struct placement *placement);

/* Is `inner` the context `outer`, or inlined into it at any depth? */
bool context_within(const struct context *contexts, uint32_t inner, uint32_t outer);
/* Where code stands in `context`: in an inlined call, at that call. Line 0 if it is outside. */
struct place position_seen_from(const struct context *contexts, struct position at,
                                uint32_t context);

#endif
