#include "struct/loop_owners.h"

#include <stdlib.h>

#include "common/memory.h"
#include "struct/flow/vectors.h"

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

/*
 * Without its statement, a loop's lines may be those of a macro that does much else. They are then
 * trusted only for a vectorised loop, whose last iterations can be most of its cost.
 */
static bool *find_trusted(const struct flow *flow, const struct placement *placement)
{
    const struct loop_forest *forest = &flow->forest;
    struct workload *loads = memory_new(forest->count, sizeof *loads);
    bool *trusted = memory_new(forest->count, sizeof *trusted);
    for (uint32_t block = 0; block < flow->graph.node_count; block++)
        for (uint32_t i = flow->starts[block];
             forest->innermost[block] != NO_LOOP && i < flow->starts[block + 1]; i++)
            workload_add(&loads[forest->innermost[block]], &flow->code.instructions[i]);
    for (uint32_t loop = 0; loop < forest->count; loop++) {
        const uint32_t parent = forest->loops[loop].parent;
        trusted[loop] = placement->statements[loop] || workload_vector_bits(&loads[loop], false);
        if (parent != NO_LOOP)
            trusted[parent] = placement->statements[parent] != NULL;
    }
    free(loads);
    return trusted;
}

struct loop_owners loop_owners_create(const struct flow *flow, const struct context *contexts,
                                      const struct placement *placement)
{
    struct loop_owners owners = { .contexts = contexts, .placement = placement };
    owners.bodies.keys.key_size = owners.copies.keys.key_size = sizeof(struct owner_key);
    if (!placement->has_lines)
        return owners;
    bool *trusted = find_trusted(flow, placement);
    for (uint32_t loop = 0; loop < flow->forest.count; loop++)
        if (placement->statements[loop])
            claim_body(&owners, loop);
    for (uint32_t block = 0; block < flow->graph.node_count; block++)
        if (flow->forest.innermost[block] != NO_LOOP && trusted[flow->forest.innermost[block]])
            claim_copies(&owners, flow, block);
    free(trusted);
    return owners;
}

void loop_owners_free(struct loop_owners *owners)
{
    key_table_free(&owners->bodies.keys);
    key_table_free(&owners->copies.keys);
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

uint32_t loop_owners_like(const struct loop_owners *owners, struct position at,
                          const struct instruction *instruction)
{
    return look_up(&owners->copies, key_of(at, instruction));
}
