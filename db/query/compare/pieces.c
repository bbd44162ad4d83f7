/* Matches the loops and lines of one run with those of the runs after it, function by function. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/compare/line_map.h"
#include "db/query/compare/matching.h"
#include "db/store/database.h"

enum { DEEPEST = 16 };

/* Its place is a line, or else an address. */
struct piece {
    uint32_t function, number; /* scopes of its run; or among a function's loops, the merge's */
    struct scope scope;
    uint64_t place, cost;
    uint64_t target; /* the place in the latest run, or 0 if it has none */
    struct piece *partner;
    uint32_t depth; /* of a loop, in its function */
    uint32_t outer; /* the `number` of the loop around it, or 0 */
};

/* One function of one run, and what the latest run has of it. */
struct work {
    struct matching *matching;
    uint32_t run;
    struct database *db;
    struct common_function *common;
    struct scope own, latest;
    struct piece *pieces, *end;
    bool is_same_build;
    struct line_map map;
};

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return a->function != b->function ? COMPARE(a->function, b->function)
           : a->place != b->place     ? COMPARE(a->place, b->place)
                                      : COMPARE(a->scope.address, b->scope.address);
}

static struct piece *list_pieces(struct profile *profile, size_t *count)
{
    struct database *db = profile_database(profile);
    struct piece *pieces = memory_new(database_scope_count(db), sizeof *pieces);
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++) {
        if (database_context_kind(db, at) != KIND_LOOP)
            continue;
        const struct context loop = database_context(db, at),
                             outer = database_context(db, loop.parent);
        pieces[loop.scope].cost += profile_inclusive(profile, 0, at);
        pieces[loop.scope].depth = 1 + (outer.kind == KIND_LOOP ? pieces[outer.scope].depth : 0);
        pieces[loop.scope].outer = outer.kind == KIND_LOOP ? outer.scope : 0;
    }
    *count = 0;
    for (uint32_t i = 1; i < database_scope_count(db); i++) {
        const struct scope scope = database_scope(db, i);
        if (scope.kind == KIND_LOOP || scope.kind == KIND_LINE)
            pieces[(*count)++] = (struct piece){ scope.function,
                                                 i,
                                                 scope,
                                                 scope.line ? scope.line : scope.address,
                                                 .cost = pieces[i].cost,
                                                 .depth = pieces[i].depth,
                                                 .outer = pieces[i].outer };
    }
    memory_sort(pieces, *count, sizeof *pieces, compare_pieces);
    return pieces;
}

/* A line of another file, as of a macro, is taken not to have moved. */
static bool may_move(const struct work *work, const struct piece *piece)
{
    return !work->is_same_build && (!piece->scope.line || piece->scope.file == work->own.file);
}

static bool follows_text(const struct work *work, const struct piece *piece)
{
    return work->map.lines && piece->scope.line;
}

static uint64_t first_guess(const struct work *work, const struct piece *piece)
{
    if (!may_move(work, piece))
        return piece->place;
    if (follows_text(work, piece))
        return piece->place <= work->map.count ? work->map.lines[piece->place] : 0;
    if (piece->scope.line)
        return piece->place + work->latest.line > work->own.line
                   ? piece->place + work->latest.line - work->own.line
                   : 0;
    return piece->place + work->latest.address - work->own.address;
}

static bool is_loose(const struct work *work, const struct piece *piece)
{
    return piece->scope.kind == KIND_LOOP && may_move(work, piece) &&
           !(follows_text(work, piece) && piece->target);
}

static uint64_t shared_cost(const struct piece *a, const struct piece *b)
{
    return a->cost < b->cost ? a->cost : b->cost;
}

/* Pairs the loose loops of one depth in their order, or only says how much cost that would pair. */
static uint64_t pair_in_order(struct work *work, uint32_t depth, bool is_final)
{
    struct piece *other = (struct piece *)work->common->loops.bytes,
                 *end = other + work->common->loops.size / sizeof *other;
    uint64_t cost = 0;
    for (struct piece *piece = work->pieces;; piece++, other++) {
        while (other < end && (other->partner || other->depth != depth))
            other++;
        while (piece < work->end && (!is_loose(work, piece) || piece->depth != depth))
            piece++;
        if (piece == work->end || other == end)
            return piece == work->end && other == end ? cost : 0;
        cost += shared_cost(piece, other);
        piece->partner = is_final ? other : piece->partner;
    }
}

/* The loops of one function in one run, perhaps among its lines. */
struct nests {
    struct piece *first, *end;
};

static struct piece *outer_of(struct nests nests, const struct piece *loop)
{
    for (struct piece *other = nests.first; loop->outer && other < nests.end; other++)
        if (other->number == loop->outer)
            return other;
    return NULL;
}

/* The costliest. */
static struct piece *inner_of(struct nests nests, const struct piece *loop)
{
    struct piece *best = NULL;
    for (struct piece *other = nests.first; other < nests.end; other++)
        if (other->outer == loop->number && (!best || other->cost > best->cost))
            best = other;
    return best;
}

static bool encloses(struct nests nests, const struct piece *outer, const struct piece *loop)
{
    for (uint32_t steps = 0; loop && loop != outer && steps < DEEPEST; steps++)
        loop = outer_of(nests, loop);
    return loop == outer;
}

/* The line of its head goes with it. */
static void pair_anew(struct work *work, struct piece *loop, struct piece *partner)
{
    loop->partner = partner;
    partner->partner = loop;
    for (struct piece *piece = work->pieces; piece < work->end; piece++)
        if (piece->place == loop->place && follows_text(work, piece) && may_move(work, piece))
            piece->target = partner->place;
}

/* If the heads of a loop and of the one around it have changed places. One may be edited too. */
static bool undo_interchange(struct work *work, struct nests others, struct piece *inner)
{
    const struct nests own = { work->pieces, work->end };
    struct piece *outer = outer_of(own, inner);
    if (!outer)
        return false;
    struct piece *new_outer = inner->partner, *new_inner = outer->partner;
    if (new_outer && new_inner) {
        if (new_outer->depth >= new_inner->depth || !encloses(others, new_outer, new_inner))
            return false;
    } else if (new_outer && new_outer->depth == outer->depth && !inner_of(own, inner)) {
        if (!(new_inner = inner_of(others, new_outer)) || new_inner->partner)
            return false;
    } else if (new_inner && new_inner->depth == inner->depth && !inner_of(others, new_inner)) {
        if (!(new_outer = outer_of(others, new_inner)) || new_outer->partner)
            return false;
    } else {
        return false;
    }
    pair_anew(work, outer, new_outer);
    pair_anew(work, inner, new_inner);
    return true;
}

/* The work stays in the innermost loop of a nest, whichever head that has. */
static void undo_interchanges(struct work *work, struct nests others)
{
    for (struct piece *piece = work->pieces; piece < work->end; piece++)
        if (piece->partner)
            piece->partner->partner = piece;
    bool has_changed = true;
    for (uint32_t round = 0; has_changed && round < DEEPEST; round++) {
        has_changed = false;
        for (struct piece *piece = work->pieces; piece < work->end; piece++)
            has_changed |= undo_interchange(work, others, piece);
    }
}

/*
 * Loops that no text pins down are either where they were, or have moved and kept their order.
 * Whichever gives more cost a partner is believed.
 */
static void match_loops(struct work *work)
{
    struct piece *others = (struct piece *)work->common->loops.bytes;
    const size_t count = work->common->loops.size / sizeof *others;
    uint64_t by_place[DEEPEST] = { 0 };
    memory_sort(others, count, sizeof *others, compare_pieces);
    for (size_t i = 0; i < count; i++)
        others[i].partner = NULL;
    for (struct piece *piece = work->pieces; piece < work->end; piece++) {
        const bool is_pinned = !is_loose(work, piece);
        for (size_t i = 0; piece->scope.kind == KIND_LOOP && !piece->partner && i < count; i++)
            if (others[i].place == piece->target &&
                (is_pinned || others[i].depth == piece->depth) &&
                (!piece->scope.line || others[i].scope.address == piece->scope.address))
                piece->partner = &others[i];
        if (piece->partner && is_pinned)
            piece->partner->partner = piece;
        else if (piece->partner && piece->depth < DEEPEST)
            by_place[piece->depth] += shared_cost(piece, piece->partner);
    }
    for (uint32_t depth = 1; count && depth < DEEPEST; depth++)
        if (pair_in_order(work, depth, false) > by_place[depth])
            pair_in_order(work, depth, true);
    if (count && !work->is_same_build)
        undo_interchanges(work, (struct nests){ others, others + count });
}

static void add_piece(struct work *work, struct piece *piece, uint64_t target)
{
    struct matching *matching = work->matching;
    struct scope scope = piece->scope;
    const bool is_in_own_file = scope.file == work->own.file;
    scope.function = work->common->scope;
    scope.module = merge_scope_of(matching->merge, scope.function).module;
    scope.name = merge_string(matching->merge, database_string(work->db, scope.name));
    scope.file = target && is_in_own_file && work->latest.file
                     ? matching_file(matching, work->common->run, work->latest.file, false)
                     : matching_file(matching, work->run, scope.file, !target);
    scope.line = scope.line && target ? (uint32_t)target : scope.line;
    piece->target = target;
    piece->scope = scope;
    matching->scopes[work->run][piece->number] = merge_scope(matching->merge, &scope);
}

/* Without a text, a line has moved as far as the loop before it. */
static void add_function(struct work *work)
{
    uint64_t shift = 0;
    for (struct piece *piece = work->pieces; piece < work->end; piece++)
        piece->target = first_guess(work, piece);
    match_loops(work);
    for (struct piece *piece = work->pieces; piece < work->end; piece++) {
        const bool is_shifted = may_move(work, piece) && !follows_text(work, piece) &&
                                piece->scope.line && piece->target;
        for (const struct piece *loop = piece;
             is_shifted && loop < work->end && loop->place == piece->place; loop++)
            shift = loop->partner ? loop->partner->place - loop->target : shift;
        if (piece->partner)
            work->matching->scopes[work->run][piece->number] = piece->partner->number;
        else
            add_piece(work, piece, piece->target + (is_shifted ? shift : 0));
    }
    for (const struct piece *piece = work->pieces; piece < work->end; piece++)
        if (piece->scope.kind == KIND_LOOP && !piece->partner && piece->target)
            buffer_add(&work->common->loops,
                       &(struct piece){ 0, work->matching->scopes[work->run][piece->number],
                                        piece->scope, piece->target, .cost = piece->cost,
                                        .depth = piece->depth,
                                        .outer = work->matching->scopes[work->run][piece->outer] },
                       sizeof *piece);
}

void matching_add_pieces(struct matching *matching, uint32_t run)
{
    size_t count;
    struct piece *pieces = list_pieces(matching->profiles[run], &count);
    struct work work = { matching, run, profile_database(matching->profiles[run]), .end = pieces };
    for (work.pieces = pieces; work.pieces < pieces + count; work.pieces = work.end) {
        while (work.end < pieces + count && work.end->function == work.pieces->function)
            work.end++;
        work.own = database_scope(work.db, work.pieces->function);
        if (work.own.kind != KIND_FUNCTION) /* their costs stay with what is around them */
            continue;
        work.common = &matching->functions[matching->function_of[run][work.pieces->function]];
        struct database *latest = profile_database(matching->profiles[work.common->run]);
        work.latest = database_scope(latest, work.common->original);
        for (const struct piece *piece = work.pieces; !work.own.file && piece < work.end; piece++)
            work.own.file = piece->scope.file;
        if (work.common->run == run)
            work.common->file = work.own.file;
        work.latest.file = work.latest.file ? work.latest.file : work.common->file;
        const char *build = matching_build(matching, run, work.pieces->function);
        work.is_same_build = work.common->run == run ||
                             (*build && strcmp(build, matching_build(matching, work.common->run,
                                                                     work.common->original)) == 0);
        work.map = work.is_same_build ? (struct line_map){ 0 }
                                      : matching_lines(matching, run, work.own.file,
                                                       work.common->run, work.latest.file);
        add_function(&work);
    }
    free(pieces);
}
