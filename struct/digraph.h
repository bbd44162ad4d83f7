/* A directed graph, or any other lists of numbers that belong to numbers. */
#ifndef STRUCT_DIGRAPH_H
#define STRUCT_DIGRAPH_H

#include <stddef.h>
#include <stdint.h>

struct edge {
    uint32_t from, to;
};

/* The successors of node n are targets[first[n]] up to targets[first[n + 1]]. */
struct digraph {
    uint32_t node_count;
    uint32_t *first, *targets;
};

/* A node's successors keep the order of `edges`. */
struct digraph digraph_create(uint32_t node_count, const struct edge *edges, size_t edge_count);
struct digraph digraph_reverse(const struct digraph *graph);
void digraph_free(struct digraph *graph);

#endif
