/*
 * DWARF does not describe loops, so the statement that a loop came from is inferred.
 *
 * An optimiser moves ordinary instructions freely between a caller and what was inlined into it, so
 * neither a loop's first instruction nor the sum of them tells whose loop it is. Branches and calls
 * stay where the source has them. A loop therefore belongs to the deepest context that holds all of
 * its branches and calls, its inner loops and a fair share of its instructions.
 */
#include "struct/placement.h"

#include <stdlib.h>

#include "common/memory.h"
#include "struct/flow/vectors.h"
#include "struct/loop_lines.h"
#include "struct/loop_nesting.h"
#include "struct/loop_statements.h"

bool context_within(const struct context *contexts, uint32_t inner, uint32_t outer)
{
    while (inner > outer)
        inner = contexts[inner].parent;
    return inner == outer;
}

struct place position_seen_from(const struct context *contexts, struct position at,
                                uint32_t context)
{
    for (; at.context > context; at.context = contexts[at.context].parent)
        at.place = contexts[at.context].call;
    return at.context == context && at.place.file ? at.place : (struct place){ 0 };
}

static uint32_t common_context(const struct context *contexts, uint32_t a, uint32_t b)
{
    if (a == NO_CONTEXT || b == NO_CONTEXT)
        return a == NO_CONTEXT ? b : a;
    while (a != b) {
        if (a > b)
            a = contexts[a].parent;
        else
            b = contexts[b].parent;
    }
    return a;
}

static void place_instructions(struct position *positions, const struct code *code,
                               const struct function_source *source)
{
    for (size_t r = 0; r < source->range_count; r++) {
        const struct owned_range *range = &source->ranges[r];
        for (size_t i = code_from(code, range->range.start);
             i < code->count && code->instructions[i].address < range->range.end; i++)
            positions[i].context = range->owner;
    }
    const struct line_row *rows = source->rows;
    for (size_t i = 0, passed = 0; i < code->count; i++) {
        const struct instruction *at = &code->instructions[i];
        if (!i || at[-1].address + at[-1].size != at->address)
            passed = count_up_to(rows, source->row_count, sizeof *rows, at->address);
        while (passed < source->row_count && rows[passed].address <= at->address)
            passed++;
        if (passed)
            positions[i].place = (struct place){ rows[passed - 1].file, rows[passed - 1].line };
    }
}

struct placer {
    const struct flow *flow;
    const struct function_source *source;
    struct placement *placement;
    struct digraph blocks; /* from each loop to its own blocks */
};

static struct digraph blocks_by_loop(const struct flow *flow)
{
    struct edge *pairs = memory_new(flow->graph.node_count, sizeof *pairs);
    size_t count = 0;
    for (uint32_t block = 0; block < flow->graph.node_count; block++)
        if (flow->forest.innermost[block] != NO_LOOP &&
            flow->starts[block] < flow->starts[block + 1])
            pairs[count++] = (struct edge){ flow->forest.innermost[block], block };
    const struct digraph blocks = digraph_create(flow->forest.count, pairs, count);
    free(pairs);
    return blocks;
}

static bool holds_fair_share(const struct placer *p, uint32_t loop, uint32_t context)
{
    size_t inside = 0, all = 0;
    for (uint32_t b = p->blocks.first[loop]; b < p->blocks.first[loop + 1]; b++) {
        const uint32_t block = p->blocks.targets[b];
        for (uint32_t i = p->flow->starts[block]; i < p->flow->starts[block + 1]; i++, all++)
            inside +=
                context_within(p->source->contexts, p->placement->instructions[i].context, context);
    }
    return 2 * inside >= all;
}

/* `context` starts as what the inner loops have in common. */
static uint32_t find_context(const struct placer *p, uint32_t loop, uint32_t context)
{
    const struct context *contexts = p->source->contexts;
    uint32_t of_all = context;
    for (uint32_t b = p->blocks.first[loop]; b < p->blocks.first[loop + 1]; b++) {
        const uint32_t block = p->blocks.targets[b];
        for (uint32_t i = p->flow->starts[block]; i < p->flow->starts[block + 1]; i++) {
            const struct instruction *at = &p->flow->code.instructions[i];
            const struct position *position = &p->placement->instructions[i];
            if (!position->place.line || at->kind == INSTRUCTION_PADDING)
                continue;
            of_all = common_context(contexts, of_all, position->context);
            if (at->kind == INSTRUCTION_BRANCH || instruction_calls(at))
                context = common_context(contexts, context, position->context);
        }
    }
    if (context == NO_CONTEXT)
        return of_all == NO_CONTEXT ? 0 : of_all;
    while (context != of_all && !holds_fair_share(p, loop, context))
        context = contexts[context].parent;
    return context;
}

static void find_contexts(const struct placer *p)
{
    const struct loop_forest *forest = &p->flow->forest;
    struct position *loops = p->placement->loops;
    for (uint32_t loop = 0; loop < forest->count; loop++)
        loops[loop].context = NO_CONTEXT;
    for (uint32_t loop = forest->count; loop--;) {
        loops[loop].context = find_context(p, loop, loops[loop].context);
        const uint32_t parent = forest->loops[loop].parent;
        if (parent != NO_LOOP)
            loops[parent].context =
                common_context(p->source->contexts, loops[parent].context, loops[loop].context);
    }
}

/* A loop and its parent are joined if they share a header or a way out, or have several entries. */
static bool *find_joined(const struct flow *flow)
{
    const struct digraph *graph = &flow->graph;
    const struct loop *loops = flow->forest.loops;
    bool *joined = memory_new(flow->forest.count, sizeof *joined);
    for (uint32_t loop = 0; loop < flow->forest.count; loop++) {
        const uint32_t parent = loops[loop].parent;
        joined[loop] =
            parent != NO_LOOP && (loops[parent].entries != 1 || loops[loop].entries != 1 ||
                                  loops[parent].header == loops[loop].header);
    }
    for (uint32_t block = 0; block < graph->node_count; block++) {
        for (uint32_t e = graph->first[block]; e < graph->first[block + 1]; e++) {
            for (uint32_t loop = flow->forest.innermost[block]; loop != NO_LOOP;) {
                const uint32_t parent = loops[loop].parent;
                if (parent == NO_LOOP || loops_hold(&flow->forest, parent, graph->targets[e]))
                    break;
                joined[loop] = true;
                loop = parent;
            }
        }
    }
    return joined;
}

static bool *find_vector_leaves(const struct flow *flow)
{
    const struct loop_forest *forest = &flow->forest;
    struct workload *loads = memory_new(forest->count, sizeof *loads);
    bool *found = memory_new(forest->count, sizeof *found);
    for (uint32_t block = 0; block < flow->graph.node_count; block++)
        for (uint32_t i = flow->starts[block];
             forest->innermost[block] != NO_LOOP && i < flow->starts[block + 1]; i++)
            workload_add(&loads[forest->innermost[block]], &flow->code.instructions[i]);
    for (uint32_t loop = 0; loop < forest->count; loop++) {
        found[loop] = workload_vector_bits(&loads[loop], false);
        if (forest->loops[loop].parent != NO_LOOP)
            found[forest->loops[loop].parent] = false;
    }
    free(loads);
    return found;
}

static struct placement place_all(const struct flow *flow, const struct function_source *source,
                                  struct sources *sources)
{
    struct placement placement = { memory_new(flow->code.count, sizeof(struct position)),
                                   memory_new(flow->forest.count, sizeof(struct position)),
                                   find_joined(flow),
                                   memory_new(flow->forest.count, sizeof(struct statement *)),
                                   NULL,
                                   source->row_count && flow->forest.count };
    place_instructions(placement.instructions, &flow->code, source);
    if (placement.has_lines) {
        struct placer placer = { flow, source, &placement, blocks_by_loop(flow) };
        placement.is_vector_leaf = find_vector_leaves(flow);
        find_contexts(&placer);
        loop_lines_find(flow, source, &placer.blocks, &placement, false);
        /* A loop that has moved up leaves room for the lines of its inner loops. */
        if (loop_statements_find(flow, source, sources, &placement)) {
            loop_lines_find(flow, source, &placer.blocks, &placement, true);
            loop_statements_find(flow, source, sources, &placement);
        }
        loop_nesting_repair(flow, source, sources, &placement);
        digraph_free(&placer.blocks);
    }
    return placement;
}

struct placement placement_create(struct flow *flow, const struct function_source *source,
                                  struct sources *sources)
{
    struct placement placement = place_all(flow, source, sources);
    bool *inner_edges =
        placement.has_lines ? loop_nesting_inner_edges(flow, source, sources, &placement) : NULL;
    if (!inner_edges)
        return placement;
    placement_free(&placement);
    loops_free(&flow->forest);
    flow->forest = loops_find(&flow->graph, flow->root, inner_edges);
    free(inner_edges);
    return place_all(flow, source, sources);
}

void placement_free(struct placement *placement)
{
    free(placement->instructions);
    free(placement->loops);
    free(placement->joined);
    free(placement->is_vector_leaf);
    free(placement->statements);
}
