/*
 * The loops of a directed graph.
 *
 * A loop is a set of nodes that can all reach one another. Its entries are the nodes that control
 * comes to from outside. Its inner loops are found in the same way once the edges back to its
 * entries are cut. With one entry that gives the textbook's natural loop. An irreducible region has
 * several, and cutting them all at once makes it one loop instead of a tower of them. There, an
 * edge that closes a natural loop around one entry is spared, so that loop shows as an inner one.
 *
 * Two loops can also come to share one entry. A branch back to it is spared too if it closes a
 * cycle that passes none of the ways out: such a cycle never asks the outer loop's question.
 *
 * Nodes that `root` does not reach are searched from the lowest of them, and so on. Edges from
 * them into what was reached before are not entries.
 */
#ifndef STRUCT_FLOW_LOOPS_H
#define STRUCT_FLOW_LOOPS_H

#include <stdbool.h>
#include <stdint.h>

#include "struct/digraph.h"

#define NO_LOOP UINT32_MAX

enum { DEEPEST_LOOP = 48 }; /* what nests deeper is part of the loop around it */

struct loop {
    uint32_t parent; /* an earlier loop, or NO_LOOP */
    uint32_t header; /* its lowest entry */
    uint32_t depth;  /* 1 for an outermost loop */
    uint32_t entries;
};

struct loop_forest {
    struct loop *loops;
    uint32_t count;
    uint32_t *innermost; /* for each node, a loop or NO_LOOP */
};

/*
 * `inner_edges` may be NULL. It marks edges that are known to close an inner loop. Where some, but
 * not all, of the edges back to a loop's one entry are marked, just the others are cut.
 */
struct loop_forest loops_find(const struct digraph *graph, uint32_t root, const bool *inner_edges);
void loops_free(struct loop_forest *forest);
/* Is `node` in `loop` or in one of its inner loops? */
bool loops_hold(const struct loop_forest *forest, uint32_t loop, uint32_t node);

#endif
