#include "db/query/call_graph.h"

#include <stdlib.h>

#include "common/intern.h"
#include "common/memory.h"
#include "db/query/code.h"
#include "db/store/database.h"

#define NO_FUNCTION UINT32_MAX

/* Contexts come in pre-order, so one before `covered_end` lies inside one that was counted. */
static void count_once(uint64_t *total, uint32_t *covered_end, struct range subtree, uint64_t cost)
{
    if (subtree.start < *covered_end)
        return;
    *total += cost;
    *covered_end = (uint32_t)subtree.end;
}

void call_graph_create(struct call_graph *graph, struct profile *profile, uint32_t metric)
{
    struct database *db = profile_database(profile);
    const size_t contexts = database_overview(db)->contexts;
    struct key_table scopes = { .key_size = sizeof(uint32_t) };
    struct key_table pairs = { .key_size = 2 * sizeof(uint32_t) };
    uint32_t *function_of = memory_new(contexts, sizeof *function_of);
    *graph = (struct call_graph){ .functions = memory_new(contexts, sizeof *graph->functions),
                                  .calls = memory_new(contexts, sizeof *graph->calls) };
    function_of[0] = NO_FUNCTION;
    for (uint32_t at = 1; at < contexts; at++) {
        const struct context context = database_context(db, at);
        const uint32_t caller = function_of[at] = function_of[context.parent];
        if (!kind_is_frame(context.kind))
            continue;
        const uint32_t callee = function_of[at] = key_table_add(&scopes, &context.scope);
        const struct scope scope = database_scope(db, context.scope);
        const struct range subtree = { at, database_context_end(db, at) };
        const uint64_t cost = profile_inclusive(profile, metric, at);
        struct graph_function *function = &graph->functions[callee];
        function->name = database_string(db, scope.name);
        function->module = module_name(db, scope.module);
        function->exclusive += profile_exclusive(profile, metric, at);
        count_once(&function->inclusive, &function->covered_end, subtree, cost);
        if (caller == NO_FUNCTION)
            continue;
        struct graph_call *call =
            &graph->calls[key_table_add(&pairs, (uint32_t[]){ caller, callee })];
        call->caller = caller;
        call->callee = callee;
        call->is_real |= context.kind == KIND_FUNCTION;
        count_once(&call->inclusive, &call->covered_end, subtree, cost);
    }
    graph->function_count = scopes.count;
    graph->call_count = pairs.count;
    key_table_free(&scopes);
    key_table_free(&pairs);
    free(function_of);
}

void call_graph_free(struct call_graph *graph)
{
    free(graph->functions);
    free(graph->calls);
}
