/*
 * A loop's line is that of the test that decides whether it goes round again. A test inside an
 * inlined call counts as the line of that call. Of several tests the first in the source wins,
 * since a loop statement comes before any `break` in its body.
 *
 * A vectoriser makes a new test and gives it no line, so that it seems to be part of the body. The
 * statement's line then survives just outside: in the guard that skips the loop, or at its exit.
 */
#include "struct/loop_lines.h"

#include <stdlib.h>

#include "common/memory.h"

enum {
    GUARD_DISTANCE = 64, /* in blocks */
    CONTROL_SIZE = 3,    /* instructions that are enough to count, compare and branch */
};

/* How well an instruction shows the line of its loop, the weakest first. */
enum evidence { IMPLAUSIBLE = 1, IN_BODY, LEAVES_FROM_INNER_LOOP, CONTROLS };

struct candidate {
    struct place place;
    unsigned strength;
    uint32_t block, instruction;
};

struct finder {
    const struct flow *flow;
    const struct function_source *source;
    const struct digraph *blocks;
    struct placement *placement;
    struct candidate *best; /* for each loop */
};

/* The place of an instruction as the context of `loop` sees it; line 0 if it is outside that. */
static struct place seen_from(const struct finder *f, uint32_t loop, uint32_t instruction)
{
    if (f->flow->code.instructions[instruction].kind == INSTRUCTION_PADDING)
        return (struct place){ 0 };
    return position_seen_from(f->source->contexts, f->placement->instructions[instruction],
                              f->placement->loops[loop].context);
}

static struct place definition_of(const struct finder *f, uint32_t loop)
{
    return f->source->contexts[f->placement->loops[loop].context].definition;
}

static void offer(const struct finder *f, uint32_t loop, uint32_t block, uint32_t instruction,
                  enum evidence evidence)
{
    const struct place place = seen_from(f, loop, instruction), start = definition_of(f, loop);
    /* A line before the function is a slip of the compiler. One in another file may be included. */
    if (place.file == start.file && place.line < start.line)
        evidence = IMPLAUSIBLE;
    const unsigned strength = 2 * evidence + (place.file == start.file);
    struct candidate *best = &f->best[loop];
    if (place.line && (strength > best->strength ||
                       (strength == best->strength && place.line < best->place.line)))
        *best = (struct candidate){ place, strength, block, instruction };
}

/* How many rows start at an instruction. With none, it merely inherits the line before it. */
static size_t rows_at(const struct finder *f, uint32_t instruction)
{
    const struct line_row *rows = f->source->rows;
    const uint64_t address = f->flow->code.instructions[instruction].address;
    const size_t end = count_up_to(rows, f->source->row_count, sizeof *rows, address);
    size_t first = end;
    while (first && rows[first - 1].address == address)
        first--;
    return end - first;
}

/* Did the compiler give a line to this branch, or to the comparison just before it? */
static bool has_own_line(const struct finder *f, uint32_t block, uint32_t branch)
{
    return rows_at(f, branch) || (branch > f->flow->starts[block] && rows_at(f, branch - 1));
}

static void offer_block(const struct finder *f, uint32_t loop, uint32_t block)
{
    const struct flow *flow = f->flow;
    const uint32_t last = flow->starts[block + 1] - 1;
    const enum instruction_kind kind = flow->code.instructions[last].kind;
    for (uint32_t i = flow->starts[block]; i <= last; i++)
        offer(f, loop, block, i, IN_BODY);
    if (kind != INSTRUCTION_BRANCH && (kind != INSTRUCTION_JUMP || !rows_at(f, last)))
        return;
    for (uint32_t e = flow->graph.first[block]; e < flow->graph.first[block + 1]; e++) {
        const uint32_t to = flow->graph.targets[e];
        if (to == flow->forest.loops[loop].header)
            offer(f, loop, block, last, CONTROLS);
        for (uint32_t left = loop; left != NO_LOOP && !loops_hold(&flow->forest, left, to);
             left = flow->forest.loops[left].parent)
            offer(f, left, block, last, left == loop ? CONTROLS : LEAVES_FROM_INNER_LOOP);
    }
}

/* What a loop's own instructions say about one line. */
struct census {
    size_t decisions;    /* branches and calls, on any line */
    uint32_t lowest;     /* of all its lines in that file */
    size_t instructions; /* that have the line */
    size_t most_rows;    /* that start at one of those instructions */
};

static struct census take_census(const struct finder *f, uint32_t loop, struct place line)
{
    struct census census = { .lowest = UINT32_MAX };
    for (uint32_t b = f->blocks->first[loop]; b < f->blocks->first[loop + 1]; b++) {
        const uint32_t block = f->blocks->targets[b];
        for (uint32_t i = f->flow->starts[block]; i < f->flow->starts[block + 1]; i++) {
            const struct instruction *at = &f->flow->code.instructions[i];
            census.decisions += at->kind == INSTRUCTION_BRANCH || instruction_calls(at);
            const struct place place = seen_from(f, loop, i);
            const size_t rows = place.file == line.file && place.line ? rows_at(f, i) : 0;
            if (rows && place.line < census.lowest)
                census.lowest = place.line;
            if (place.file != line.file || place.line != line.line)
                continue;
            census.instructions++;
            census.most_rows = rows > census.most_rows ? rows : census.most_rows;
        }
    }
    return census;
}

/* Could the statement of `loop` stand at `place`, given that it is no later than `last`? */
static bool may_stand_at(const struct finder *f, uint32_t loop, struct place place, uint32_t last)
{
    const struct position *loops = f->placement->loops;
    const uint32_t parent = f->flow->forest.loops[loop].parent;
    const bool after_parent = parent == NO_LOOP || loops[parent].context != loops[loop].context ||
                              place.line > loops[parent].place.line;
    return place.file == f->best[loop].place.file && place.line <= last && after_parent &&
           place.line > definition_of(f, loop).line;
}

/* The nearest test before the loop that has a line up to `last`, with no call or loop between. */
static struct place find_guard(const struct finder *f, uint32_t loop, uint32_t last)
{
    const struct flow *flow = f->flow;
    const uint32_t header = flow->forest.loops[loop].header;
    for (uint32_t block = header; block-- && header - block <= GUARD_DISTANCE;) {
        const uint32_t end = flow->starts[block + 1] - 1;
        if (loops_hold(&flow->forest, loop, block) ||
            flow->code.instructions[end].kind == INSTRUCTION_PADDING)
            continue;
        if (flow->forest.innermost[block] != flow->forest.loops[loop].parent)
            break;
        const struct place place = seen_from(f, loop, end);
        if (flow->code.instructions[end].kind == INSTRUCTION_BRANCH &&
            has_own_line(f, block, end) && may_stand_at(f, loop, place, last))
            return place;
        for (uint32_t i = flow->starts[block]; i <= end; i++)
            if (instruction_calls(&flow->code.instructions[i]))
                return (struct place){ 0 };
    }
    return (struct place){ 0 };
}

/* The line of what the loop's test leads out to, if that is up to `last`. */
static struct place find_exit(const struct finder *f, uint32_t loop, uint32_t last)
{
    const struct flow *flow = f->flow;
    const uint32_t block = f->best[loop].block;
    for (uint32_t e = flow->graph.first[block]; e < flow->graph.first[block + 1]; e++) {
        const uint32_t to = flow->graph.targets[e], first = flow->starts[to];
        if (loops_hold(&flow->forest, loop, to) || first == flow->code.count)
            continue;
        const struct place place = seen_from(f, loop, first);
        if (rows_at(f, first) && may_stand_at(f, loop, place, last))
            return place;
    }
    return (struct place){ 0 };
}

static struct place settle(const struct finder *f, uint32_t loop)
{
    const struct candidate *best = &f->best[loop];
    if (!best->place.line)
        return best->place;
    const struct census census = take_census(f, loop, best->place);
    const bool is_first = best->place.line <= census.lowest;
    /* Several rows at one address are GCC's marks for statements, which survive vectorising. */
    const bool borrowed = census.decisions == 1 && census.instructions > CONTROL_SIZE &&
                          !has_own_line(f, best->block, best->instruction) &&
                          !(is_first && census.most_rows > 1);
    if (borrowed) {
        const uint32_t last = is_first ? best->place.line : census.lowest;
        const struct place exit = find_exit(f, loop, last);
        const struct place outside = exit.line ? exit : find_guard(f, loop, last);
        return outside.line ? outside : best->place;
    }
    /* A test in the body can stand in for the loop's own, whose line is then only the guard's. */
    if (!is_first && find_guard(f, loop, census.lowest).line == census.lowest)
        return (struct place){ best->place.file, census.lowest };
    return best->place;
}

void loop_lines_find(const struct flow *flow, const struct function_source *source,
                     const struct digraph *blocks, struct placement *placement, bool again)
{
    const struct finder f = { flow, source, blocks, placement,
                              memory_new(flow->forest.count, sizeof(struct candidate)) };
    for (uint32_t loop = 0; loop < flow->forest.count; loop++)
        for (uint32_t b = blocks->first[loop]; b < blocks->first[loop + 1]; b++)
            offer_block(&f, loop, blocks->targets[b]);
    for (uint32_t i = 0; i < flow->forest.count; i++) {
        const uint32_t loop = again ? flow->forest.count - 1 - i : i;
        placement->loops[loop].place = settle(&f, loop);
    }
    free(f.best);
}
