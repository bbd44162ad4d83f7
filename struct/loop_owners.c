#include "struct/loop_owners.h"

#include <stdlib.h>

#include "common/memory.h"

struct owner_key {
    const char *file;
    uint64_t call; /* what it calls, plus one; 0 for any other instruction */
    uint32_t context, line;
};

static struct owner_key key_of(struct position at, const struct instruction *instruction)
{
    const uint64_t call =
        instruction && instruction_calls(instruction) ? instruction->target + 1 : 0;
    return (struct owner_key){ at.place.file, call, at.context, at.place.line };
}

/* Of two loops with one line, the inner is inlined deeper or has the later statement. */
static void claim(const struct loop_owners *owners, struct owner_table *table, struct owner_key key,
                  uint32_t loop)
{
    const uint32_t known = table->keys.count, number = key_table_add(&table->keys, &key);
    table->loops = memory_grow(table->loops, &table->capacity, number + 1, sizeof *table->loops);
    const struct position *ours = &owners->placement->loops[loop];
    const struct position *theirs = &owners->placement->loops[table->loops[number]];
    if (number == known || ours->context > theirs->context ||
        (ours->context == theirs->context && ours->place.line > theirs->place.line))
        table->loops[number] = loop;
}

static uint32_t look_up(const struct owner_table *table, struct owner_key key)
{
    const uint32_t number = key_table_find(&table->keys, &key);
    return number == INTERN_MISSING ? NO_LOOP : table->loops[number];
}

/* The head's lines and the last one may hold other statements too. */
static void claim_body(struct loop_owners *owners, uint32_t loop)
{
    const struct statement *statement = owners->placement->statements[loop];
    struct position at = owners->placement->loops[loop];
    for (at.place.line = statement->head_end + 1; at.place.line < statement->end; at.place.line++)
        claim(owners, &owners->bodies, key_of(at, NULL), loop);
}

/* An optimiser also moves code from before and after a loop into it. */
static bool stands_in(const struct loop_owners *owners, uint32_t loop, struct position at)
{
    const struct position *head = &owners->placement->loops[loop];
    const struct statement *statement = owners->placement->statements[loop];
    const struct place place = position_seen_from(owners->contexts, at, head->context);
    return head->place.line && place.file == head->place.file && place.line >= head->place.line &&
           place.line != owners->contexts[head->context].definition.line &&
           (!statement || place.line <= statement->end);
}

static void claim_copies(struct loop_owners *owners, const struct flow *flow, uint32_t block)
{
    const uint32_t loop = flow->forest.innermost[block];
    struct owner_key previous = { 0 };
    for (uint32_t i = flow->starts[block]; i < flow->starts[block + 1]; i++) {
        const struct position at = owners->placement->instructions[i];
        const struct owner_key key = key_of(at, &flow->code.instructions[i]);
        if (key.line && memcmp(&key, &previous, sizeof key) != 0 &&
            flow->code.instructions[i].kind != INSTRUCTION_PADDING && stands_in(owners, loop, at))
            claim(owners, &owners->copies, key, loop);
        previous = key;
    }
}

struct loop_owners loop_owners_create(const struct flow *flow, const struct context *contexts,
                                      const struct placement *placement)
{
    struct loop_owners owners = { .flow = flow, .contexts = contexts, .placement = placement };
    owners.bodies.keys.key_size = owners.copies.keys.key_size = sizeof(struct owner_key);
    if (!placement->has_lines)
        return owners;
    for (uint32_t loop = 0; loop < flow->forest.count; loop++)
        if (placement->statements[loop])
            claim_body(&owners, loop);
    if (owners.bodies.keys.count)
        owners.sources = digraph_reverse(&flow->graph);
    /*
     * Without its statement, a loop's lines may be those of a macro that does much else. They are
     * then trusted only for a vectorised loop, whose last iterations can be most of its cost.
     */
    for (uint32_t block = 0; block < flow->graph.node_count; block++) {
        const uint32_t loop = flow->forest.innermost[block];
        if (loop != NO_LOOP && (placement->statements[loop] || placement->is_vector_leaf[loop]))
            claim_copies(&owners, flow, block);
    }
    return owners;
}

void loop_owners_free(struct loop_owners *owners)
{
    key_table_free(&owners->bodies.keys);
    key_table_free(&owners->copies.keys);
    digraph_free(&owners->sources);
    free(owners->bodies.loops);
    free(owners->copies.loops);
}

uint32_t loop_owners_around(const struct loop_owners *owners, struct position at)
{
    for (;;) {
        const uint32_t loop = look_up(&owners->bodies, key_of(at, NULL));
        if (loop != NO_LOOP || !at.context || !owners->bodies.keys.count)
            return loop;
        at = (struct position){ owners->contexts[at.context].call,
                                owners->contexts[at.context].parent };
    }
}

/* Is the branch that ends `block` in the body of the statement of `loop`? */
static bool decides_in_body(const struct loop_owners *owners, uint32_t loop, uint32_t block)
{
    const struct statement *statement = owners->placement->statements[loop];
    const struct position *head = &owners->placement->loops[loop];
    const uint32_t end = owners->flow->starts[block + 1];
    const struct place place = position_seen_from(
        owners->contexts, owners->placement->instructions[end - 1], head->context);
    return place.file == head->place.file && place.line > statement->head_end &&
           place.line <= statement->end && (!statement->tail || place.line < statement->tail);
}

bool loop_owners_is_private(const struct loop_owners *owners, uint32_t loop, uint32_t block)
{
    enum { PATIENCE = 64 };
    const struct digraph *graph = &owners->flow->graph, *sources = &owners->sources;
    uint32_t blocks[PATIENCE] = { block }, count = 1;
    for (uint32_t i = 0; i < count; i++) {
        if (blocks[i] == owners->flow->root)
            return false;
        for (uint32_t e = sources->first[blocks[i]]; e < sources->first[blocks[i] + 1]; e++) {
            const uint32_t from = sources->targets[e];
            const bool decides =
                graph->first[from + 1] - graph->first[from] > 1 && from + 1 < graph->node_count;
            if (decides ? !decides_in_body(owners, loop, from) : count == PATIENCE)
                return false;
            if (!decides)
                blocks[count++] = from;
        }
    }
    return true;
}

uint32_t loop_owners_like(const struct loop_owners *owners, struct position at,
                          const struct instruction *instruction)
{
    return look_up(&owners->copies, key_of(at, instruction));
}
