/*
 * The line of a loop's own test is often lost: GCC gives the test of an OpenMP loop any line from
 * inside it, and a vectoriser gives its test a line of the body. How loops nest is never lost, so
 * a loop moves outwards until its statement holds those of its inner loops.
 */
#include "struct/loop_nesting.h"

#include <stdlib.h>

#include "common/memory.h"

struct mender {
    const struct flow *flow;
    const struct function_source *source;
    struct sources *sources;
    struct placement *placement;
};

static struct statements file_of(const struct mender *m, uint32_t loop)
{
    const struct place place = m->placement->loops[loop].place;
    return place.line ? sources_statements(m->sources, place.file) : (struct statements){ 0 };
}

static bool are_comparable(const struct mender *m, uint32_t a, uint32_t b)
{
    const struct position *loops = m->placement->loops;
    return loops[a].context == loops[b].context && loops[a].place.file == loops[b].place.file;
}

/* The loop around `loop` if it is in the same function and file, or NO_LOOP. */
static uint32_t parent_of(const struct mender *m, uint32_t loop)
{
    const uint32_t parent = m->flow->forest.loops[loop].parent;
    return parent != NO_LOOP && are_comparable(m, loop, parent) ? parent : NO_LOOP;
}

/* The statement of the nearest loop around it that has one, or NULL. */
static const struct statement *statement_above(const struct mender *m, uint32_t loop)
{
    while ((loop = parent_of(m, loop)) != NO_LOOP)
        if (m->placement->statements[loop])
            return m->placement->statements[loop];
    return NULL;
}

static bool encloses(const struct statement *outer, const struct statement *inner)
{
    return outer < inner && inner->end <= outer->end && inner->keyword <= outer->end;
}

/* One that begins before the function is around the definition of a lambda or an OpenMP region. */
static bool is_in_function(const struct mender *m, uint32_t loop, const struct statement *s)
{
    const struct position *at = &m->placement->loops[loop];
    const struct place definition = m->source->contexts[at->context].definition;
    return s && (definition.file != at->place.file || s->keyword >= definition.line);
}

static void assign(const struct mender *m, uint32_t loop, const struct statement *statement)
{
    m->placement->statements[loop] = statement;
    m->placement->loops[loop].place.line = statement->keyword;
}

/* Can a loop of `outer` have `inner` directly in it? A schedule adds a loop over chunks. */
static bool may_hold(const struct mender *m, const struct statement *outer, uint32_t inner)
{
    const struct statement *s = m->placement->statements[inner];
    return encloses(outer, s) || (outer == s && (m->placement->joined[inner] || s->chunked));
}

static void make_room_for(const struct mender *m, uint32_t loop, uint32_t inner)
{
    const struct statements file = file_of(m, loop);
    const struct statement *own = m->placement->statements[loop];
    const struct statement *first =
        own ? own : statement_at(&file, m->placement->loops[loop].place.line);
    const struct statement *s = first, *above = statement_above(m, loop);
    while (s && !may_hold(m, s, inner))
        s = statement_around(&file, s);
    if (!is_in_function(m, loop, s) || s == own)
        return;
    /* If the loop further out makes sense as it is, this one is a `goto` or an odd shape. */
    const bool is_hemmed_in = above && (encloses(above, first) || (above == first && !own));
    if (!is_hemmed_in || encloses(above, s) ||
        (above == s && (s->chunked || m->placement->joined[loop])))
        assign(m, loop, s);
}

static void move_outwards(const struct mender *m)
{
    for (uint32_t inner = m->flow->forest.count; inner--;)
        if (m->placement->statements[inner] && parent_of(m, inner) != NO_LOOP)
            make_room_for(m, parent_of(m, inner), inner);
}

/* Is a loop with the line of `loop` seen inside one of `s`, as an array expression is? */
static bool is_hidden_in(const struct mender *m, uint32_t loop, const struct statement *s)
{
    const struct position *loops = m->placement->loops;
    for (uint32_t other = 0; other < m->flow->forest.count; other++)
        if (are_comparable(m, loop, other) && loops[other].place.line == loops[loop].place.line &&
            statement_above(m, other) == s)
            return true;
    return false;
}

/* A vectorised loop in a statement's body is that statement's, if no loop around it is. */
static bool adopt_vector_loops(const struct mender *m)
{
    bool any = false;
    for (uint32_t loop = 0; loop < m->flow->forest.count; loop++) {
        if (m->placement->statements[loop] || !m->placement->is_vector_leaf[loop])
            continue;
        const struct statements file = file_of(m, loop);
        const struct statement *s = statement_at(&file, m->placement->loops[loop].place.line);
        if (is_in_function(m, loop, s) && !s->untested && !is_hidden_in(m, loop, s)) {
            assign(m, loop, s);
            any = true;
        }
    }
    return any;
}

/*
 * The smallest statement of `context` that holds all the lines which `loop` has there, or NULL.
 * With `needs_own`, one of them must be that of an instruction of the context itself.
 */
static const struct statement *statement_of_lines(const struct mender *m, uint32_t loop,
                                                  struct position at, bool needs_own)
{
    const struct flow *flow = m->flow;
    const uint32_t definition = m->source->contexts[at.context].definition.line;
    const struct statements file = sources_statements(m->sources, at.place.file);
    uint32_t low = UINT32_MAX, high = 0;
    for (uint32_t block = 0; file.count && block < flow->graph.node_count; block++) {
        for (uint32_t i = flow->starts[block];
             flow->forest.innermost[block] == loop && i < flow->starts[block + 1]; i++) {
            const struct position *own = &m->placement->instructions[i];
            const struct place place = position_seen_from(m->source->contexts, *own, at.context);
            if (place.file != at.place.file || place.line <= definition)
                continue;
            needs_own &= own->context != at.context;
            low = place.line < low ? place.line : low;
            high = place.line > high ? place.line : high;
        }
    }
    const struct statement *s = needs_own ? NULL : statement_at(&file, high);
    while (s && s->begin > low)
        s = statement_around(&file, s);
    return s && s->keyword > definition ? s : NULL;
}

/* A loop at no statement may have its function's first line, or one of a call in its test. */
static void find_lost_statement(const struct mender *m, uint32_t loop)
{
    struct position *at = &m->placement->loops[loop];
    const struct context *context = &m->source->contexts[at->context];
    const uint32_t parent = m->flow->forest.loops[loop].parent;
    const struct statement *s =
        at->place.line == context->definition.line ? statement_of_lines(m, loop, *at, false) : NULL;
    if (s && s != statement_above(m, loop)) {
        assign(m, loop, s);
        return;
    }
    const struct position call = { context->call, context->parent };
    if (!at->context || !call.place.file ||
        (parent != NO_LOOP && m->placement->loops[parent].context == at->context))
        return;
    s = statement_of_lines(m, loop, call, true);
    if (s && (call.place.line <= s->head_end || (s->tail && call.place.line >= s->tail))) {
        *at = call;
        assign(m, loop, s);
    }
}

void loop_nesting_repair(const struct flow *flow, const struct function_source *source,
                         struct sources *sources, struct placement *placement)
{
    const struct mender m = { flow, source, sources, placement };
    for (uint32_t loop = 0; loop < flow->forest.count; loop++)
        if (!placement->statements[loop] && placement->loops[loop].place.line)
            find_lost_statement(&m, loop);
    move_outwards(&m);
    if (adopt_vector_loops(&m))
        move_outwards(&m);
    for (uint32_t loop = 0; loop < flow->forest.count; loop++) {
        const struct statement *s = placement->statements[loop];
        placement->joined[loop] |= s && s->parallel && s == statement_above(&m, loop);
    }
}

/* The line of the block's last instruction that has one, as `loop` sees it; or 0. */
static uint32_t last_line(const struct mender *m, uint32_t loop, uint32_t block)
{
    const struct position *at = &m->placement->loops[loop];
    for (uint32_t i = m->flow->starts[block + 1]; i-- > m->flow->starts[block];) {
        const struct place place =
            position_seen_from(m->source->contexts, m->placement->instructions[i], at->context);
        if (place.line && m->flow->code.instructions[i].kind != INSTRUCTION_PADDING)
            return place.file == at->place.file ? place.line : 0;
    }
    return 0;
}

/* The statement directly inside that of `loop` which its header belongs to, or NULL. */
static const struct statement *statement_of_header(const struct mender *m, uint32_t loop)
{
    const struct statement *own = m->placement->statements[loop];
    const struct loop *shape = &m->flow->forest.loops[loop];
    if (!own || own->parallel || shape->entries != 1 ||
        m->flow->forest.innermost[shape->header] != loop)
        return NULL;
    const struct statements file = file_of(m, loop);
    const struct statement *s = statement_at(&file, last_line(m, loop, shape->header));
    while (s && statement_around(&file, s) != own)
        s = statement_around(&file, s);
    return s;
}

/* Marks the edges back to the header that are reached from it without leaving `s`. */
static bool mark_inner_edges(const struct mender *m, uint32_t loop, const struct statement *s,
                             uint32_t *visitors, uint32_t *stack, bool *marks)
{
    const struct digraph *graph = &m->flow->graph;
    const uint32_t header = stack[0] = m->flow->forest.loops[loop].header;
    bool any = false;
    for (size_t depth = 1; depth;) {
        const uint32_t block = stack[--depth];
        for (uint32_t e = graph->first[block]; e < graph->first[block + 1]; e++) {
            const uint32_t to = graph->targets[e];
            if (to == header) {
                any = marks[e] = true;
            } else if (visitors[to] != loop + 1 && loops_hold(&m->flow->forest, loop, to)) {
                const uint32_t line = last_line(m, loop, to);
                visitors[to] = loop + 1;
                if (line >= s->keyword && line <= s->end)
                    stack[depth++] = to;
            }
        }
    }
    return any;
}

bool *loop_nesting_inner_edges(const struct flow *flow, const struct function_source *source,
                               struct sources *sources, struct placement *placement)
{
    const struct mender m = { flow, source, sources, placement };
    const uint32_t count = flow->graph.node_count;
    uint32_t *lists = NULL;
    bool *marks = NULL, any = false;
    for (uint32_t loop = 0; loop < flow->forest.count; loop++) {
        const struct statement *s = statement_of_header(&m, loop);
        if (s && !marks) {
            marks = memory_new(flow->graph.first[count], sizeof *marks);
            lists = memory_new(2 * (size_t)count, sizeof *lists);
        }
        any |= s && mark_inner_edges(&m, loop, s, lists, lists + count, marks);
    }
    free(lists);
    free(any ? NULL : marks);
    return any ? marks : NULL;
}
