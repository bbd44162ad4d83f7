#include "struct/digraph.h"

#include <stdlib.h>

#include "common/memory.h"

struct digraph digraph_create(uint32_t node_count, const struct edge *edges, size_t edge_count)
{
    struct digraph graph = { node_count, memory_new((size_t)node_count + 2, sizeof(uint32_t)),
                             memory_new(edge_count, sizeof(uint32_t)) };
    for (size_t i = 0; i < edge_count; i++)
        graph.first[edges[i].from + 2]++;
    for (uint32_t n = 0; n < node_count; n++)
        graph.first[n + 2] += graph.first[n + 1];
    for (size_t i = 0; i < edge_count; i++)
        graph.targets[graph.first[edges[i].from + 1]++] = edges[i].to;
    return graph;
}

struct digraph digraph_reverse(const struct digraph *graph)
{
    struct edge *edges = memory_new(graph->first[graph->node_count], sizeof *edges);
    for (uint32_t from = 0; from < graph->node_count; from++)
        for (uint32_t e = graph->first[from]; e < graph->first[from + 1]; e++)
            edges[e] = (struct edge){ graph->targets[e], from };
    const struct digraph result =
        digraph_create(graph->node_count, edges, graph->first[graph->node_count]);
    free(edges);
    return result;
}

void digraph_free(struct digraph *graph)
{
    free(graph->first);
    free(graph->targets);
}
