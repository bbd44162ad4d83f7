/*
 * Finds the loop that the source has around code which the machine runs outside it: peeled first
 * and last iterations, what was hoisted, and the statements before a `break`.
 */
#ifndef STRUCT_LOOP_OWNERS_H
#define STRUCT_LOOP_OWNERS_H

#include "struct/placement.h"

/* From a line in a context to a loop. */
struct owner_table {
    struct key_table keys;
    uint32_t *loops;
    size_t capacity;
};

struct loop_owners {
    const struct flow *flow;
    struct digraph sources; /* from each block to those that lead to it */
    const struct context *contexts;
    const struct placement *placement;
    struct owner_table bodies; /* the lines that lie wholly in the body of a loop's statement */
    struct owner_table copies; /* the lines that a loop has code of, and the calls that it makes */
};

struct loop_owners loop_owners_create(const struct flow *flow, const struct context *contexts,
                                      const struct placement *placement);
void loop_owners_free(struct loop_owners *owners);

/* The innermost loop whose body holds `at`, or NO_LOOP. */
uint32_t loop_owners_around(const struct loop_owners *owners, struct position at);
/*
 * Is `block` reached only by decisions in the body of `loop`, which loop_owners_around gave?
 * Compilers merge equal calls from inside and after a loop, and keep the line of either.
 */
bool loop_owners_is_private(const struct loop_owners *owners, uint32_t loop, uint32_t block);
/* The innermost loop that has an instruction like this one at `at`, or NO_LOOP. */
uint32_t loop_owners_like(const struct loop_owners *owners, struct position at,
                          const struct instruction *instruction);

#endif
