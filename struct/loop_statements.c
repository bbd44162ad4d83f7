/*
 * A line in the head or the tail of a loop statement names that statement. A line in its body
 * proves nothing: macros, `goto` and array expressions make loops there that the source does not
 * show, and for those the line is right already. So a loop moves out of a body only by a *claim*:
 *
 * - The statement is *silent*, of a kind for which compilers record no line: it has no condition
 *   in its head, or is an OpenMP loop.
 * - It holds all the loop's branches and calls.
 * - No loop further out has it.
 *
 * Peeling, and code that leaves a loop for good, put hidden loops outside the loop of the statement
 * that holds them. A first round finds all claims, and a second leaves out the ones that show this.
 */
#include "struct/loop_statements.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* The lowest and highest of some lines; 0 and 0 for none. */
struct extent {
    uint32_t low, high;
};

/* What is known of one loop. Extents include its inner loops. */
struct match {
    struct position given; /* by DWARF */
    struct statements file;
    const struct statement *innermost; /* that holds the given line */
    struct extent lines, decisions;
    uint32_t decision_count; /* branches and calls, on any line */
    uint32_t height;         /* of the nest of other loops in it that were given the same line */
    bool holds_twin;         /* another loop in it has the same innermost statement */
    const struct statement *statement; /* the answer, or NULL */
    const struct statement *above;     /* that of the nearest loop around it that has one */
    bool has_inner, claims, refused;
};

struct matcher {
    const struct flow *flow;
    const struct function_source *source;
    struct placement *placement;
    struct match *matches; /* for each loop */
    uint32_t count;
};

static void extend(struct extent *extent, uint32_t line)
{
    if (!extent->low || line < extent->low)
        extent->low = line;
    if (line > extent->high)
        extent->high = line;
}

static uint32_t definition_line(const struct matcher *m, const struct match *match)
{
    const struct place definition = m->source->contexts[match->given.context].definition;
    return definition.file == match->given.place.file ? definition.line : 0;
}

static bool in_same_function(const struct match *a, const struct match *b)
{
    return a->given.context == b->given.context && a->given.place.file == b->given.place.file;
}

static bool given_same_line(const struct match *a, const struct match *b)
{
    return in_same_function(a, b) && a->given.place.line == b->given.place.line;
}

/* The loop around `match` if their lines can be compared, or NULL. */
static struct match *parent_of(const struct matcher *m, const struct match *match)
{
    const uint32_t parent = m->flow->forest.loops[match - m->matches].parent;
    return parent != NO_LOOP && in_same_function(match, &m->matches[parent]) ? &m->matches[parent]
                                                                             : NULL;
}

/* What a compiler makes up often has the function's first line, which therefore does not count. */
static void measure_block(const struct matcher *m, uint32_t block, struct match *match)
{
    /* Calls get merged with ones outside. They tell only of a `goto` loop around another. */
    const bool calls_count = match->has_inner;
    for (uint32_t i = m->flow->starts[block]; i < m->flow->starts[block + 1]; i++) {
        const struct instruction *at = &m->flow->code.instructions[i];
        const struct place place = position_seen_from(
            m->source->contexts, m->placement->instructions[i], match->given.context);
        match->decision_count += at->kind == INSTRUCTION_BRANCH || instruction_calls(at);
        if (place.file != match->given.place.file || place.line <= definition_line(m, match) ||
            at->kind == INSTRUCTION_PADDING)
            continue;
        extend(&match->lines, place.line);
        if (at->kind == INSTRUCTION_BRANCH || (calls_count && instruction_calls(at)))
            extend(&match->decisions, place.line);
    }
}

static void measure_loops(const struct matcher *m)
{
    const struct loop_forest *forest = &m->flow->forest;
    for (uint32_t loop = 0; loop < m->count; loop++)
        if (forest->loops[loop].parent != NO_LOOP)
            m->matches[forest->loops[loop].parent].has_inner = true;
    for (uint32_t block = 0; block < m->flow->graph.node_count; block++)
        for (uint32_t loop = forest->innermost[block]; loop != NO_LOOP;
             loop = forest->loops[loop].parent)
            if (m->matches[loop].file.count)
                measure_block(m, block, &m->matches[loop]);
}

static void find_innermost(const struct matcher *m)
{
    for (struct match *match = m->matches; match < m->matches + m->count; match++) {
        match->innermost = statement_at(&match->file, match->given.place.line);
        /* A loop in an OpenMP region may have got the line of the region. */
        if (match->given.place.line == definition_line(m, match) &&
            (!match->innermost || match->innermost->begin < match->given.place.line))
            match->innermost = statement_at(&match->file, match->lines.high);
    }
}

static void compare_with_parents(const struct matcher *m)
{
    for (uint32_t loop = m->count; loop--;) {
        const struct match *match = &m->matches[loop];
        struct match *parent = parent_of(m, match);
        if (!parent)
            continue;
        const bool same = given_same_line(match, parent), apart = !m->placement->joined[loop];
        if (same && match->height + apart > parent->height)
            parent->height = match->height + apart;
        parent->holds_twin |=
            match->innermost == parent->innermost && (apart || !same || match->holds_twin);
    }
}

static bool names_innermost(const struct matcher *m, const struct match *match)
{
    const struct statement *s = match->innermost;
    const uint32_t line = match->given.place.line;
    return s && s->keyword >= definition_line(m, match) && line >= s->begin &&
           (line <= s->head_end || (s->tail && line >= s->tail));
}

static bool holds(const struct statement *statement, struct extent extent)
{
    return !extent.low || (extent.low >= statement->begin && extent.high <= statement->end);
}

/* Is the loop directly inside one that hands out the chunks of an OpenMP loop? */
static bool may_be_chunk(const struct matcher *m, const struct match *match)
{
    const struct match *parent = parent_of(m, match);
    if (!parent || !parent->statement || !parent->statement->chunked ||
        parent->statement == parent->above)
        return false;
    /* Compiled without OpenMP, the statement has just one loop, and that has its line. */
    const char *function = m->source->contexts[0].name;
    return parent->given.place.line != parent->statement->keyword || strstr(function, REGION_MARK);
}

/*
 * The innermost statement from `s` outwards that the loop may claim, or NULL. One that begins
 * before the function is around the definition of a lambda or an OpenMP region.
 */
static const struct statement *claim_from(const struct matcher *m, const struct match *match,
                                          const struct statement *s)
{
    for (; s && s->keyword >= definition_line(m, match); s = statement_around(&match->file, s)) {
        if (s == match->above && !may_be_chunk(m, match))
            break;
        if ((s->untested || s->parallel) && holds(s, match->decisions))
            return s;
        if (s == match->above)
            break;
    }
    return NULL;
}

/* Is the loop more than its innermost statement, although it has a line of that? */
static bool exceeds_innermost(const struct match *match, const struct statement *outer)
{
    uint32_t distance = 0;
    for (const struct statement *s = match->innermost; s != outer;
         s = statement_around(&match->file, s))
        distance++;
    return match->holds_twin || distance < outer->collapse ||
           match->decisions.high > match->innermost->end;
}

static const struct statement *find_claim(const struct matcher *m, const struct match *match)
{
    const struct statement *inner = match->innermost;
    if (!inner || match->refused)
        return NULL;
    const struct statement *outer =
        inner == match->above ? NULL : claim_from(m, match, statement_around(&match->file, inner));
    if (outer && exceeds_innermost(match, outer))
        return outer;
    return names_innermost(m, match) ? NULL : claim_from(m, match, inner);
}

static void match_loop(const struct matcher *m, uint32_t loop)
{
    struct match *match = &m->matches[loop];
    const struct match *parent = parent_of(m, match);
    match->above = !parent ? NULL : parent->statement ? parent->statement : parent->above;
    match->claims = false;
    const bool is_apart =
        parent && (parent->holds_twin ||
                   (parent->statement && parent->statement->untested && names_innermost(m, match) &&
                    holds(match->innermost, match->decisions)));
    if (parent && m->placement->joined[loop] && given_same_line(match, parent) &&
        (!is_apart || parent->statement == match->innermost)) {
        match->statement = parent->statement;
        return;
    }
    match->statement = find_claim(m, match);
    match->claims = match->statement != NULL;
    if (!match->claims && names_innermost(m, match))
        match->statement = match->innermost;
}

/* Does `other` show that the claim of `match` is that of a hidden loop? */
static bool disproves(const struct match *other, const struct match *match)
{
    const bool is_copy = given_same_line(other, match) && other->height == match->height;
    if (other->above == match->statement && other->statement != match->statement)
        return is_copy && match->above != match->statement;
    /* Nothing leaves an OpenMP loop for good. */
    return other->statement == match->statement && !match->statement->parallel &&
           in_same_function(other, match) && !given_same_line(other, match) &&
           other->lines.low < match->lines.low;
}

/*
 * A vectorised loop may have only lines of its body. If its scalar copy names the statement and is
 * one straight run through those lines, no loop can be hidden in them.
 */
static bool is_scalar_copy(const struct match *other, const struct match *match)
{
    return other->statement == match->innermost && in_same_function(other, match) &&
           other->above == match->above && other->decision_count == 1 && !other->claims &&
           other->lines.high >= match->given.place.line;
}

static void match_vectorised(const struct matcher *m, struct match *match)
{
    if (!match->innermost || match->innermost == match->above || match->decision_count != 1)
        return;
    for (uint32_t other = 0; other < m->count && !match->statement; other++)
        if (is_scalar_copy(&m->matches[other], match))
            match->statement = match->innermost;
}

static void match_loops(const struct matcher *m)
{
    for (uint32_t loop = 0; loop < m->count; loop++)
        match_loop(m, loop);
    for (struct match *match = m->matches; match < m->matches + m->count; match++)
        for (uint32_t other = 0; other < m->count && match->claims && !match->refused; other++)
            match->refused =
                parent_of(m, &m->matches[other]) != match && disproves(&m->matches[other], match);
    for (uint32_t loop = 0; loop < m->count; loop++)
        match_loop(m, loop);
    for (uint32_t loop = 0; loop < m->count; loop++)
        match_vectorised(m, &m->matches[loop]);
}

bool loop_statements_find(const struct flow *flow, const struct function_source *source,
                          struct sources *sources, struct placement *placement)
{
    const uint32_t count = flow->forest.count;
    const struct matcher m = { flow, source, placement, memory_new(count, sizeof(struct match)),
                               count };
    for (uint32_t loop = 0; loop < count; loop++) {
        const struct position given = m.matches[loop].given = placement->loops[loop];
        if (given.place.line)
            m.matches[loop].file = sources_statements(sources, given.place.file);
    }
    measure_loops(&m);
    find_innermost(&m);
    compare_with_parents(&m);
    match_loops(&m);
    bool moved = false;
    for (uint32_t loop = 0; loop < count; loop++) {
        const struct match *match = &m.matches[loop];
        placement->statements[loop] = match->statement;
        if (!match->statement)
            continue;
        moved |= match->given.place.line != match->statement->keyword;
        placement->loops[loop].place.line = match->statement->keyword;
    }
    free(m.matches);
    return moved;
}
