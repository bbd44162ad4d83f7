#include "struct/nest.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/preorder.h"
#include "struct/flow/vectors.h"
#include "struct/loop_owners.h"

enum { DEEPEST_SCOPE = 240 }; /* a structure file must hold it */

/* What makes two scopes the same. */
struct scope_key {
    uint64_t where; /* a call's parent scope, a loop's line, or the number of a loop without one */
    const char *file; /* of a loop */
    uint32_t context;
    uint16_t kind, repeats;
};

struct woven_loop {
    uint32_t scope; /* 0 until it has one */
    uint32_t host;  /* the loop that the source has around it */
    bool is_begun, has_inner;
    struct workload load;
};

struct weaver {
    const struct flow *flow;
    const struct context *contexts;
    struct placement placement;
    struct nest nest;
    uint8_t *depths; /* for each scope */
    size_t scope_capacity, span_capacity, depth_capacity;
    struct key_table keys; /* of all scopes but the function */
    struct loop_owners owners;
    struct woven_loop *loops;
    uint32_t *whole_loops;
};

static uint32_t add_scope(struct weaver *w, const struct scope_key *key, struct outline_scope scope)
{
    struct nest *nest = &w->nest;
    if (key && w->depths[scope.parent] == DEEPEST_SCOPE)
        return scope.parent;
    const uint32_t number = key ? key_table_add(&w->keys, key) + 1 : 0;
    if (number == nest->scope_count) {
        w->depths = memory_grow(w->depths, &w->depth_capacity, number + 1, sizeof *w->depths);
        w->depths[number] = key ? w->depths[scope.parent] + 1 : 0;
        nest->scopes = memory_grow(nest->scopes, &w->scope_capacity, number + 1, sizeof scope);
        nest->scopes[nest->scope_count++] = scope;
    } else if (scope.address < nest->scopes[number].address) {
        nest->scopes[number].address = scope.address;
    }
    return number;
}

static struct outline_scope scope_for(const struct context *context, enum outline_kind kind,
                                      uint32_t parent, uint64_t address)
{
    return (struct outline_scope){
        .kind = kind,
        .parent = parent,
        .name = context->name,
        .file = context->definition.file,
        .line = context_line(context),
        .call_file = context->call.file,
        .call_line = context->call.line,
        .address = address,
    };
}

/* The scope for code at `address` that is in `context` and in `loop`, which may be NO_LOOP. */
static uint32_t scope_within(struct weaver *w, uint32_t loop, uint32_t context, uint64_t address)
{
    /* A caller's instruction that strayed into an inlined loop stays with the caller. */
    while (loop != NO_LOOP &&
           !context_within(w->contexts, context, w->placement.loops[loop].context))
        loop = w->loops[loop].host;
    const uint32_t host = loop == NO_LOOP ? 0 : w->placement.loops[loop].context;
    uint32_t scope = loop == NO_LOOP ? 0 : w->loops[loop].scope;
    uint32_t chain[DEEPEST_INLINE], depth = 0;
    for (; context != host; context = w->contexts[context].parent)
        chain[depth++] = context;
    while (depth--) {
        const struct scope_key key = { scope, NULL, chain[depth], OUTLINE_INLINE, 0 };
        scope = add_scope(w, &key,
                          scope_for(&w->contexts[chain[depth]], OUTLINE_INLINE, scope, address));
    }
    return scope;
}

/* How many of the loops around this one are other loops on the same line, as a macro makes. */
static uint16_t repeats_of_line(const struct weaver *w, uint32_t number)
{
    const struct loop *loops = w->flow->forest.loops;
    const struct position *at = &w->placement.loops[number];
    uint16_t repeats = 0;
    for (uint32_t inner = number; loops[inner].parent != NO_LOOP; inner = loops[inner].parent) {
        const struct position *around = &w->placement.loops[loops[inner].parent];
        if (around->context != at->context || around->place.file != at->place.file ||
            around->place.line != at->place.line)
            break;
        repeats += !w->placement.joined[inner];
    }
    return repeats;
}

/* All copies of one statement's loop are one scope, which stands where the first was found. */
static uint32_t add_loop(struct weaver *w, uint32_t number)
{
    const struct flow *flow = w->flow;
    const struct loop *loop = &flow->forest.loops[number];
    const struct position *at = &w->placement.loops[number];
    const uint32_t first = flow->starts[loop->header];
    struct outline_scope scope = {
        .kind = OUTLINE_LOOP,
        .file = at->place.file,
        .line = at->place.line,
        .address = flow->code.instructions[first - (first == flow->code.count)].address,
    };
    const struct scope_key key = { scope.line ? scope.line : w->whole_loops[number], scope.file,
                                   at->context, OUTLINE_LOOP,
                                   scope.line ? repeats_of_line(w, number) : 0 };
    if (key_table_find(&w->keys, &key) == INTERN_MISSING)
        scope.parent = scope_within(w, w->loops[number].host, at->context, UINT64_MAX);
    return add_scope(w, &key, scope);
}

/* `candidate` if its scope lies inside that of `loop`, or else `loop`. Both may be NO_LOOP. */
static uint32_t inner_of(const struct weaver *w, uint32_t loop, uint32_t candidate)
{
    if (loop == NO_LOOP || candidate == NO_LOOP)
        return loop == NO_LOOP ? candidate : loop;
    uint32_t scope = w->nest.scopes[w->loops[candidate].scope].parent;
    while (scope > w->loops[loop].scope)
        scope = w->nest.scopes[scope].parent;
    return scope == w->loops[loop].scope ? candidate : loop;
}

/* Gives a loop its scope, after those around it. False if that would go round in a circle. */
/* NOLINTNEXTLINE(misc-no-recursion): at most twice DEEPEST_LOOP deep */
static bool weave_loop(struct weaver *w, uint32_t number, unsigned waiting)
{
    struct woven_loop *loop = &w->loops[number];
    const uint32_t parent = w->flow->forest.loops[number].parent;
    if (loop->is_begun)
        return loop->scope != 0;
    loop->is_begun = true;
    if (parent != NO_LOOP && !weave_loop(w, parent, waiting + 1))
        return loop->is_begun = false;
    loop->host = parent;
    const uint32_t owner = loop_owners_around(&w->owners, w->placement.loops[number]);
    if (owner != NO_LOOP && waiting < DEEPEST_LOOP && weave_loop(w, owner, waiting + 1) &&
        loop_owners_is_private(&w->owners, owner, w->flow->forest.loops[number].header))
        loop->host = inner_of(w, parent, owner);
    loop->scope = add_loop(w, number);
    if (parent != NO_LOOP)
        w->loops[parent].has_inner = true;
    return true;
}

struct ranked {
    uint64_t rank;
    uint32_t number;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->number, b->number);
}

/*
 * The deepest nests go first. Peeling an outer loop leaves a copy of its inner loop outside it, and
 * that copy then joins the one that stands where the source has it.
 */
static void add_loops(struct weaver *w)
{
    const struct loop_forest *forest = &w->flow->forest;
    struct ranked *order = memory_new(forest->count, sizeof *order);
    for (uint32_t i = 0; i < forest->count; i++)
        order[i] = (struct ranked){ DEEPEST_LOOP - forest->loops[i].depth, i };
    for (uint32_t i = forest->count; i--;) {
        const uint32_t parent = forest->loops[i].parent;
        if (parent != NO_LOOP && order[i].rank < order[parent].rank)
            order[parent].rank = order[i].rank;
    }
    memory_sort(order, forest->count, sizeof *order, compare_ranked);
    for (uint32_t i = 0; i < forest->count; i++)
        weave_loop(w, order[i].number, 0);
    free(order);
}

static void add_span(struct weaver *w, const struct instruction *at, uint32_t scope,
                     struct place place)
{
    struct nest *nest = &w->nest;
    struct outline_span *last = nest->span_count ? &nest->spans[nest->span_count - 1] : NULL;
    if (last && last->end == at->address && last->scope == scope && last->line == place.line &&
        last->file == place.file) {
        last->end += at->size;
        return;
    }
    nest->spans = memory_grow(nest->spans, &w->span_capacity, nest->span_count + 1, sizeof *last);
    nest->spans[nest->span_count++] =
        (struct outline_span){ at->address, at->address + at->size, scope, place.line, place.file };
}

/* The loop that the source has around an instruction of `block`, or NO_LOOP. */
static uint32_t home_of(const struct weaver *w, uint32_t block, uint32_t instruction)
{
    uint32_t loop = w->flow->forest.innermost[block];
    const struct position at = w->placement.instructions[instruction];
    const struct instruction *code = &w->flow->code.instructions[instruction];
    const uint32_t owner = inner_of(w, loop, loop_owners_around(&w->owners, at));
    if (owner != loop &&
        (!instruction_calls(code) || loop_owners_is_private(&w->owners, owner, block)))
        loop = owner;
    return inner_of(w, loop, loop_owners_like(&w->owners, at, code));
}

static bool is_like_previous(const struct weaver *w, uint32_t instruction)
{
    const struct position *at = &w->placement.instructions[instruction];
    const struct instruction *code = &w->flow->code.instructions[instruction];
    return at->context == at[-1].context && at->place.line == at[-1].place.line &&
           at->place.file == at[-1].place.file && !instruction_calls(code) &&
           !instruction_calls(code - 1);
}

static void add_block(struct weaver *w, uint32_t block)
{
    const struct flow *flow = w->flow;
    const uint32_t loop = flow->forest.innermost[block];
    uint32_t scope = 0, home = loop, context = NO_CONTEXT;
    for (uint32_t i = flow->starts[block]; i < flow->starts[block + 1]; i++) {
        const struct instruction *at = &flow->code.instructions[i];
        const struct position *position = &w->placement.instructions[i];
        const uint32_t last_home = home;
        if (w->placement.has_lines && (i == flow->starts[block] || !is_like_previous(w, i)))
            home = home_of(w, block, i);
        if (position->context != context || home != last_home)
            scope = scope_within(w, home, position->context, at->address);
        context = position->context;
        if (loop != NO_LOOP && home == loop)
            workload_add(&w->loops[loop].load, at);
        add_span(w, at, scope, position->place);
    }
}

static void mark_vector_loops(struct weaver *w)
{
    for (const struct woven_loop *loop = w->loops; loop < w->loops + w->flow->forest.count;
         loop++) {
        const unsigned bits = workload_vector_bits(&loop->load, loop->has_inner);
        struct outline_scope *scope = &w->nest.scopes[loop->scope];
        if (scope->kind == OUTLINE_LOOP && bits > scope->vector_bits)
            scope->vector_bits = (uint16_t)bits;
    }
}

/* An inlined call starts at the first instruction of anything inside it. */
static void find_first_instructions(struct nest *nest)
{
    uint64_t *first = memory_new(nest->scope_count, sizeof *first);
    for (size_t i = 0; i < nest->scope_count; i++)
        first[i] = nest->scopes[i].address;
    for (size_t i = 0; i < nest->span_count; i++)
        if (nest->spans[i].start < first[nest->spans[i].scope])
            first[nest->spans[i].scope] = nest->spans[i].start;
    for (size_t i = nest->scope_count; i-- > 1;) {
        struct outline_scope *scope = &nest->scopes[i];
        if (scope->kind == OUTLINE_INLINE)
            scope->address = first[i];
        if (first[i] < first[scope->parent])
            first[scope->parent] = first[i];
    }
    free(first);
}

static uint32_t line_in_host(const struct outline_scope *scope)
{
    return scope->kind == OUTLINE_LOOP ? scope->line : scope->call_line;
}

static int compare_siblings(uint32_t first, uint32_t second, const void *scopes)
{
    const struct outline_scope *a = (const struct outline_scope *)scopes + first;
    const struct outline_scope *b = (const struct outline_scope *)scopes + second;
    if (line_in_host(a) != line_in_host(b))
        return COMPARE(line_in_host(a), line_in_host(b));
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(first, second);
}

static void put_in_preorder(struct nest *nest)
{
    uint32_t *parents = memory_new(nest->scope_count, sizeof *parents);
    for (size_t i = 1; i < nest->scope_count; i++)
        parents[i] = nest->scopes[i].parent;
    struct preorder order =
        preorder_create(parents, nest->scope_count, compare_siblings, nest->scopes);
    struct outline_scope *ordered = memory_new(nest->scope_count, sizeof *ordered);
    for (size_t i = 0; i < nest->scope_count; i++) {
        ordered[order.places[i]] = nest->scopes[i];
        if (i)
            ordered[order.places[i]].parent = order.places[parents[i]];
    }
    for (size_t i = 0; i < nest->span_count; i++)
        nest->spans[i].scope = order.places[nest->spans[i].scope];
    free(nest->scopes);
    nest->scopes = ordered;
    preorder_free(&order);
    free(parents);
}

struct nest nest_create(struct flow *flow, const struct function_source *source,
                        struct sources *sources, uint64_t entry)
{
    const struct placement placement = placement_create(flow, source, sources);
    struct weaver w = {
        .flow = flow,
        .contexts = source->contexts,
        .placement = placement,
        .keys.key_size = sizeof(struct scope_key),
        .whole_loops = flow_whole_loops(flow),
        .loops = memory_new(flow->forest.count, sizeof(struct woven_loop)),
    };
    w.owners = loop_owners_create(flow, source->contexts, &w.placement);
    add_scope(&w, NULL,
              scope_for(&source->contexts[0], OUTLINE_FUNCTION, OUTLINE_NO_PARENT, entry));
    add_loops(&w);
    for (uint32_t block = 0; block < flow->graph.node_count; block++)
        add_block(&w, block);
    mark_vector_loops(&w);
    find_first_instructions(&w.nest);
    put_in_preorder(&w.nest);
    w.nest.spans = memory_resize(w.nest.spans, w.nest.span_count, sizeof *w.nest.spans);
    placement_free(&w.placement);
    key_table_free(&w.keys);
    loop_owners_free(&w.owners);
    free(w.loops);
    free(w.depths);
    free(w.whole_loops);
    return w.nest;
}

void nest_free(struct nest *nest)
{
    free(nest->scopes);
    free(nest->spans);
}
