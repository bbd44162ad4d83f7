/* Functions and the calls between them, in one metric. Recursion counts once in each. */
#ifndef DB_QUERY_CALL_GRAPH_H
#define DB_QUERY_CALL_GRAPH_H

#include "db/query/profile.h"

struct graph_function {
    const char *name, *module;
    uint64_t inclusive, exclusive;
    uint32_t covered_end; /* private */
};

struct graph_call {
    uint32_t caller, callee;
    uint64_t inclusive;
    bool is_real;         /* somewhere, and not always inlined */
    uint32_t covered_end; /* private */
};

struct call_graph {
    struct graph_function *functions;
    struct graph_call *calls;
    uint32_t function_count, call_count;
};

void call_graph_create(struct call_graph *graph, struct profile *profile, uint32_t metric);
void call_graph_free(struct call_graph *graph);

#endif
