#include "struct/flow/graph.h"

#include <stdlib.h>

#include "common/memory.h"
#include "struct/elf/frames.h"

/* In entries. The second is for all of a function's jumps together, which may share a table. */
enum { LONGEST_TABLE = 1 << 16, MOST_TABLE_ENTRIES = 1 << 21 };

/* What is known about an instruction. */
enum {
    STARTS_BLOCK = 1,
    JUMPED_TO = 2,
    JUMPED_BACK_TO = 4,
    STOPS = 8, /* control does not go on to the next */
};

/* Edges join instructions until the blocks are known. Number `code->count` is the last block. */
struct builder {
    const struct code *code;
    uint8_t *marks;
    struct edge *edges;
    size_t edge_count, edge_capacity, table_entries;
    bool has_unknown_jump;
};

static void add_edge(struct builder *b, uint32_t from, uint32_t to)
{
    b->edges = memory_grow(b->edges, &b->edge_capacity, b->edge_count + 1, sizeof *b->edges);
    b->edges[b->edge_count++] = (struct edge){ from, to };
}

/* A target outside the function makes a tail call, and no edge. */
static void add_jump(struct builder *b, uint32_t from, uint64_t target)
{
    const uint32_t to = code_find(b->code, target);
    b->marks[from + 1] |= STARTS_BLOCK;
    if (to == NO_INSTRUCTION)
        return;
    b->marks[to] |= STARTS_BLOCK | JUMPED_TO | (to <= from ? JUMPED_BACK_TO : 0);
    add_edge(b, from, to);
}

/* A table ends, at the latest, at the next thing whose address the function takes. */
static void limit_table(const struct code *code, struct jump_table *table)
{
    if (table->limit > LONGEST_TABLE)
        table->limit = LONGEST_TABLE;
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction *load = &code->instructions[i];
        const uint64_t room = (load->target - table->address) / (table->relative ? 4 : 8);
        if (load->kind == INSTRUCTION_ADDRESS && room && room < table->limit)
            table->limit = room;
    }
}

static void add_computed_jump(struct builder *b, uint32_t from)
{
    struct jump_table table;
    if (b->table_entries >= MOST_TABLE_ENTRIES ||
        !architecture_of(b->code->binary)->find_table(b->code, from, &table)) {
        b->has_unknown_jump = true;
        add_edge(b, from, b->code->count);
        return;
    }
    limit_table(b->code, &table);
    uint64_t target, previous = 0;
    for (uint64_t i = 0; i < table.limit && code_table_entry(b->code, &table, i, &target); i++) {
        if (target != previous)
            add_jump(b, from, target);
        previous = target;
        b->table_entries++;
    }
}

static void add_landing_pads(struct builder *b, const struct piece *piece)
{
    if (!piece || !piece->handlers)
        return;
    const struct code *code = b->code;
    size_t count, i = 0;
    struct call_site *sites =
        frames_call_sites(code->binary, piece->range.start, piece->handlers, &count);
    for (size_t s = 0; s < count; s++) {
        const size_t first = code_from(code, sites[s].start);
        for (i = first > i ? first : i; i < code->count; i++) {
            if (code->instructions[i].address >= sites[s].end)
                break;
            if (instruction_calls(&code->instructions[i]))
                add_jump(b, i, sites[s].landing_pad);
        }
    }
    free(sites);
}

/* Without a jump backwards there is no loop, and no need to look into the callees. */
static bool may_loop(const struct builder *b)
{
    for (size_t i = 0; i < b->edge_count; i++)
        if (b->edges[i].to <= b->edges[i].from)
            return true;
    return b->has_unknown_jump;
}

static size_t after_padding(const struct builder *b, size_t call)
{
    size_t next = call + 1;
    while (next < b->code->count && b->code->instructions[next].kind == INSTRUCTION_PADDING &&
           !(b->marks[next] & JUMPED_TO))
        next++;
    return next;
}

/* Does any call like this one have code after it that can only be there for the return? */
static bool is_expected_back(const struct builder *b, const struct instruction *call)
{
    for (size_t i = 0; i < b->code->count; i++) {
        const struct instruction *other = &b->code->instructions[i];
        const size_t next = other->kind == call->kind && other->target == call->target
                                ? after_padding(b, i)
                                : b->code->count;
        if (next < b->code->count && !(b->marks[next] & JUMPED_TO) &&
            other[1].address == other->address + other->size)
            return true;
    }
    return false;
}

static bool never_returns(const struct builder *b, struct returns *returns, size_t call)
{
    const struct instruction *at = &b->code->instructions[call];
    const size_t next = after_padding(b, call);
    /* What nothing jumps to is there for the return. */
    if (!(b->marks[next] & JUMPED_TO))
        return b->has_unknown_jump && !returns_from(returns, at);
    /* Compilers align what nothing falls into, and otherwise seldom more than the top of a loop. */
    const bool looks_like_an_end = next > call + 1 && !(b->marks[next] & JUMPED_BACK_TO);
    return !returns_from(returns, at) ||
           (returns_not_elsewhere(returns, at) && !is_expected_back(b, at)) ||
           (looks_like_an_end && returns_only_sometimes(returns, at));
}

static void mark_stops(struct builder *b, struct returns *returns)
{
    const struct code *code = b->code;
    const bool calls_matter = may_loop(b);
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction *at = &code->instructions[i];
        if (!instruction_goes_on(at) || i + 1 == code->count ||
            at[1].address != at->address + at->size ||
            (calls_matter && instruction_calls(at) && never_returns(b, returns, i))) {
            b->marks[i] |= STOPS;
            b->marks[i + 1] |= STARTS_BLOCK;
        }
    }
}

/*
 * A computed jump with no known table is taken to reach the code that nothing else reaches, but
 * not what follows a call: the compiler may not have known that the call never returns.
 */
static void adopt_orphans(struct builder *b, uint32_t entry)
{
    const struct code *code = b->code;
    bool unreached = true;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct instruction *at = &code->instructions[i];
        if (b->marks[i] & JUMPED_TO || i == entry)
            unreached = false;
        if (unreached && at->kind != INSTRUCTION_PADDING) {
            b->marks[i] |= STARTS_BLOCK;
            add_edge(b, code->count, i);
            unreached = false;
        }
        if (b->marks[i] & STOPS)
            unreached = !instruction_calls(at);
    }
}

/* Makes the blocks and their graph. Returns the block of the instruction `entry`. */
static uint32_t make_blocks(struct flow *flow, struct builder *b, uint32_t entry)
{
    const uint32_t count = flow->code.count;
    uint32_t *block_of = memory_new(count + 1, sizeof *block_of), blocks = 0;
    flow->starts = memory_new(count + 2, sizeof *flow->starts);
    b->marks[0] |= STARTS_BLOCK;
    for (uint32_t i = 0; i <= count; i++) {
        if (b->marks[i] & STARTS_BLOCK) {
            flow->starts[blocks++] = i;
            if (i && !(b->marks[i - 1] & STOPS))
                add_edge(b, i - 1, i);
        }
        block_of[i] = blocks - 1;
    }
    flow->starts[blocks] = count;
    for (size_t i = 0; i < b->edge_count; i++)
        b->edges[i] = (struct edge){ block_of[b->edges[i].from], block_of[b->edges[i].to] };
    flow->graph = digraph_create(blocks, b->edges, b->edge_count);
    const uint32_t root = block_of[entry];
    free(block_of);
    return root;
}

struct flow flow_create(const struct binary *binary, const struct piece *function,
                        struct returns *returns)
{
    struct flow flow = { .code.binary = binary };
    const struct piece *cold = function->cold;
    if (cold && cold < function)
        code_add(&flow.code, cold->range);
    const uint32_t entry = flow.code.count;
    code_add(&flow.code, function->range);
    if (cold && cold > function)
        code_add(&flow.code, cold->range);

    struct builder b = { .code = &flow.code, .marks = memory_new(flow.code.count + 1, 1) };
    b.marks[entry] |= STARTS_BLOCK;
    for (uint32_t i = 0; i < flow.code.count; i++) {
        const struct instruction *at = &flow.code.instructions[i];
        if (instruction_jumps(at))
            add_jump(&b, i, at->target);
        else if (at->kind == INSTRUCTION_JUMP_COMPUTED)
            add_computed_jump(&b, i);
    }
    add_landing_pads(&b, function);
    add_landing_pads(&b, cold);
    mark_stops(&b, returns);
    if (b.has_unknown_jump)
        adopt_orphans(&b, entry);
    flow.root = make_blocks(&flow, &b, entry);
    flow.forest = loops_find(&flow.graph, flow.root, NULL);
    free(b.marks);
    free(b.edges);
    return flow;
}

uint32_t *flow_whole_loops(const struct flow *flow)
{
    const struct digraph *graph = &flow->graph;
    const struct loop_forest *forest = &flow->forest;
    uint32_t *whole = memory_new(forest->count, sizeof *whole);
    /* For each loop: its ways out, and those of them that leave its parent too. */
    uint32_t(*exits)[2] = memory_new(forest->count, sizeof *exits);
    for (uint32_t block = 0; block < graph->node_count; block++) {
        for (uint32_t e = graph->first[block]; e < graph->first[block + 1]; e++) {
            for (uint32_t inner = NO_LOOP, loop = forest->innermost[block];
                 loop != NO_LOOP && !loops_hold(forest, loop, graph->targets[e]);
                 inner = loop, loop = forest->loops[loop].parent) {
                exits[loop][0]++;
                if (inner != NO_LOOP)
                    exits[inner][1]++;
            }
        }
    }
    for (uint32_t loop = 0; loop < forest->count; loop++) {
        const uint32_t parent = forest->loops[loop].parent;
        const bool is_cycle = parent != NO_LOOP && forest->loops[parent].entries > 1 &&
                              exits[loop][1] && exits[loop][1] == exits[parent][0];
        whole[loop] = is_cycle ? whole[parent] : loop;
    }
    free(exits);
    return whole;
}

void flow_free(struct flow *flow)
{
    free(flow->code.instructions);
    free(flow->starts);
    digraph_free(&flow->graph);
    loops_free(&flow->forest);
}
