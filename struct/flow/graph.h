/* The flow graph of one function, and its loops. */
#ifndef STRUCT_FLOW_GRAPH_H
#define STRUCT_FLOW_GRAPH_H

#include "struct/flow/code.h"
#include "struct/flow/loops.h"
#include "struct/flow/returns.h"
#include "struct/functions.h"

struct flow {
    struct code code;
    /*
     * Node b of `graph` is the block of instructions from starts[b] up to starts[b + 1]. The last
     * is empty: it stands between the computed jumps with no known table and their likely targets.
     */
    uint32_t *starts;
    struct digraph graph;
    uint32_t root;
    struct loop_forest forest;
};

/* `function` is the piece with the entry. */
struct flow flow_create(const struct binary *binary, const struct piece *function,
                        struct returns *returns);
/*
 * For each loop, the outermost one that it is merely a cycle of; most often itself. An irreducible
 * region is the same loop as an inner one that has all its ways out. The caller frees the result.
 */
uint32_t *flow_whole_loops(const struct flow *flow);
void flow_free(struct flow *flow);

#endif
