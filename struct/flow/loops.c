#include "struct/flow/loops.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define NONE UINT32_MAX
#define SEVERAL (UINT32_MAX - 1)

struct node {
    uint32_t origin; /* the root that it was first reached from */
    bool entry;      /* of the innermost loop found for it so far */
    uint32_t source; /* the entry of that loop that leads here through no other, or SEVERAL */
    bool tested;     /* control can come here from a way out of that loop, before any entry */

    /* For Tarjan's search. */
    uint32_t number, lowest, next_edge;
    bool pending;
};

/* A part of `members`. */
struct slice {
    uint32_t start, count;
};

struct search {
    const struct digraph *graph;
    const bool *inner_edges;
    struct loop_forest forest;
    struct slice *slices; /* for each loop */
    size_t loop_capacity, slice_capacity;
    struct node *nodes;
    bool *cut;         /* for each edge */
    uint32_t *members; /* all nodes, with those of each loop together */
    uint32_t *path, *pending, *scratch;
    uint32_t pending_count, next_number, next_member;
};

static void mark_reached(struct search *s, uint32_t root)
{
    const struct digraph *graph = s->graph;
    uint32_t count = 0;
    s->nodes[root].origin = root;
    s->path[count++] = root;
    while (count) {
        const uint32_t from = s->path[--count];
        for (uint32_t e = graph->first[from]; e < graph->first[from + 1]; e++) {
            if (s->nodes[graph->targets[e]].origin == NONE) {
                s->nodes[graph->targets[e]].origin = root;
                s->path[count++] = graph->targets[e];
            }
        }
    }
    s->nodes[root].entry = true;
}

static bool has_edge_to_itself(const struct search *s, uint32_t node)
{
    for (uint32_t e = s->graph->first[node]; e < s->graph->first[node + 1]; e++)
        if (s->graph->targets[e] == node && !s->cut[e])
            return true;
    return false;
}

/* Takes the component that `last` completes off the pending stack; a cycle in it makes a loop. */
static void take_component(struct search *s, uint32_t last, uint32_t parent)
{
    struct slice slice = { s->next_member, 0 };
    for (uint32_t node = NONE; node != last; slice.count++) {
        node = s->pending[--s->pending_count];
        s->nodes[node].pending = false;
        s->members[s->next_member++] = node;
    }
    if (slice.count == 1 && !has_edge_to_itself(s, last))
        return;
    struct loop_forest *forest = &s->forest;
    const uint32_t loop = forest->count++;
    forest->loops = memory_grow(forest->loops, &s->loop_capacity, loop + 1, sizeof *forest->loops);
    s->slices = memory_grow(s->slices, &s->slice_capacity, loop + 1, sizeof *s->slices);
    s->slices[loop] = slice;
    forest->loops[loop] =
        (struct loop){ parent, NONE, parent == NO_LOOP ? 1 : forest->loops[parent].depth + 1, 0 };
    for (uint32_t i = 0; i < slice.count; i++)
        forest->innermost[s->members[slice.start + i]] = loop;
}

static void visit(struct search *s, uint32_t number, uint32_t *depth)
{
    struct node *node = &s->nodes[number];
    node->number = node->lowest = s->next_number++;
    node->next_edge = s->graph->first[number];
    node->pending = true;
    s->pending[s->pending_count++] = s->path[(*depth)++] = number;
}

static void search_from(struct search *s, uint32_t start, uint32_t parent)
{
    uint32_t depth = 0;
    visit(s, start, &depth);
    while (depth) {
        const uint32_t from = s->path[depth - 1];
        struct node *node = &s->nodes[from];
        if (node->next_edge < s->graph->first[from + 1]) {
            const uint32_t edge = node->next_edge++, to = s->graph->targets[edge];
            if (s->cut[edge] || s->forest.innermost[to] != parent)
                continue;
            if (s->nodes[to].number == NONE)
                visit(s, to, &depth);
            else if (s->nodes[to].pending && s->nodes[to].number < node->lowest)
                node->lowest = s->nodes[to].number;
            continue;
        }
        if (--depth && node->lowest < s->nodes[s->path[depth - 1]].lowest)
            s->nodes[s->path[depth - 1]].lowest = node->lowest;
        if (node->lowest == node->number)
            take_component(s, from, parent);
    }
}

/* Finds the loops directly inside `parent`, whose nodes are `slice`, and their entries. */
static void split(struct search *s, struct slice slice, uint32_t parent)
{
    const struct digraph *graph = s->graph;
    const uint32_t first_new = s->forest.count;
    memcpy(s->scratch, s->members + slice.start, slice.count * sizeof *s->scratch);
    for (uint32_t i = 0; i < slice.count; i++)
        s->nodes[s->scratch[i]].number = NONE;
    s->next_member = slice.start;
    s->next_number = 0;
    for (uint32_t i = 0; i < slice.count; i++)
        if (s->nodes[s->scratch[i]].number == NONE)
            search_from(s, s->scratch[i], parent);
    /* Entries of `parent` remain entries, so only the edges within it are left to look at. */
    for (uint32_t i = 0; i < slice.count; i++) {
        const uint32_t from = s->scratch[i];
        for (uint32_t e = graph->first[from]; e < graph->first[from + 1]; e++) {
            const uint32_t to = graph->targets[e], loop = s->forest.innermost[to];
            if (loop >= first_new && loop < s->forest.count && loop != s->forest.innermost[from] &&
                s->nodes[to].origin == s->nodes[from].origin)
                s->nodes[to].entry = true;
        }
    }
}

/* Sets `source` for the nodes of `loop`. Each changes at most twice. */
static void trace_sources(struct search *s, uint32_t loop)
{
    const struct slice slice = s->slices[loop];
    uint32_t count = 0;
    for (uint32_t i = 0; i < slice.count; i++) {
        const uint32_t number = s->members[slice.start + i];
        s->nodes[number].source = s->nodes[number].entry ? number : NONE;
        if (s->nodes[number].entry)
            s->path[count++] = number;
    }
    while (count) {
        const uint32_t from = s->path[--count], source = s->nodes[from].source;
        for (uint32_t e = s->graph->first[from]; e < s->graph->first[from + 1]; e++) {
            const uint32_t to = s->graph->targets[e];
            struct node *node = &s->nodes[to];
            if (s->forest.innermost[to] != loop || node->entry || node->source == source ||
                node->source == SEVERAL)
                continue;
            node->source = node->source == NONE ? source : SEVERAL;
            s->path[count++] = to;
        }
    }
}

/* Sets `tested` for the nodes of `loop`, which has one entry. Returns whether it has a way out. */
static bool trace_tests(struct search *s, uint32_t loop)
{
    const struct digraph *graph = s->graph;
    const struct slice slice = s->slices[loop];
    uint32_t count = 0;
    for (uint32_t i = 0; i < slice.count; i++) {
        const uint32_t number = s->members[slice.start + i];
        s->nodes[number].tested = false;
        for (uint32_t e = graph->first[number]; e < graph->first[number + 1]; e++)
            s->nodes[number].tested |= s->forest.innermost[graph->targets[e]] != loop;
        if (s->nodes[number].tested)
            s->path[count++] = number;
    }
    const bool has_way_out = count > 0;
    while (count) {
        const uint32_t from = s->path[--count];
        for (uint32_t e = graph->first[from]; e < graph->first[from + 1]; e++) {
            struct node *node = &s->nodes[graph->targets[e]];
            if (s->forest.innermost[graph->targets[e]] == loop && !node->entry && !node->tested) {
                node->tested = true;
                s->path[count++] = graph->targets[e];
            }
        }
    }
    return has_way_out;
}

/* Cuts the unmarked edges back to the one entry of `loop`, if there are both kinds. */
static bool cut_outer_edges(struct search *s, uint32_t loop)
{
    const struct slice slice = s->slices[loop];
    bool seen[2] = { false, false };
    for (int round = 0; round == 0 || (round == 1 && seen[0] && seen[1]); round++) {
        for (uint32_t i = 0; i < slice.count; i++) {
            const uint32_t from = s->members[slice.start + i];
            for (uint32_t e = s->graph->first[from]; e < s->graph->first[from + 1]; e++) {
                if (s->graph->targets[e] != s->forest.loops[loop].header || s->cut[e])
                    continue;
                seen[s->inner_edges[e]] = true;
                s->cut[e] = round && !s->inner_edges[e];
            }
        }
    }
    return seen[0] && seen[1];
}

static void cut_back_edges(struct search *s, uint32_t loop)
{
    const struct slice slice = s->slices[loop];
    uint32_t entries = 0, *header = &s->forest.loops[loop].header;
    for (uint32_t i = 0; i < slice.count; i++) {
        const uint32_t number = s->members[slice.start + i];
        entries += s->nodes[number].entry;
        if (s->nodes[number].entry && number < *header)
            *header = number;
    }
    s->forest.loops[loop].entries = entries;
    if (entries == 1 && s->inner_edges && cut_outer_edges(s, loop))
        return;
    if (entries > 1)
        trace_sources(s, loop);
    const bool may_share_header = entries == 1 && trace_tests(s, loop);
    for (uint32_t i = 0; i < slice.count; i++) {
        const uint32_t from = s->members[slice.start + i];
        if (may_share_header && !s->nodes[from].tested &&
            s->graph->first[from + 1] - s->graph->first[from] == 2)
            continue;
        for (uint32_t e = s->graph->first[from]; e < s->graph->first[from + 1]; e++) {
            const uint32_t to = s->graph->targets[e];
            if (s->forest.innermost[to] == loop && s->nodes[to].entry &&
                (entries == 1 || s->nodes[from].source != to))
                s->cut[e] = true;
        }
    }
}

struct loop_forest loops_find(const struct digraph *graph, uint32_t root, const bool *inner_edges)
{
    const size_t count = graph->node_count;
    uint32_t *lists = memory_new(5 * count, sizeof *lists);
    struct search s = {
        .graph = graph,
        .inner_edges = inner_edges,
        .forest.innermost = memory_new(count, sizeof(uint32_t)),
        .nodes = memory_new(count, sizeof(struct node)),
        .cut = memory_new(graph->first[count], sizeof(bool)),
        .members = lists,
        .pending = lists + count,
        .scratch = lists + 2 * count,
        .path = lists + 3 * count, /* twice as long, for trace_sources */
    };
    for (uint32_t n = 0; n < count; n++) {
        s.members[n] = n;
        s.nodes[n].origin = NONE;
        s.forest.innermost[n] = NO_LOOP;
    }
    if (root < count)
        mark_reached(&s, root);
    for (uint32_t n = 0; n < count; n++)
        if (s.nodes[n].origin == NONE)
            mark_reached(&s, n);
    split(&s, (struct slice){ 0, graph->node_count }, NO_LOOP);
    for (uint32_t loop = 0; loop < s.forest.count; loop++) {
        cut_back_edges(&s, loop);
        if (s.forest.loops[loop].depth < DEEPEST_LOOP)
            split(&s, s.slices[loop], loop);
    }
    free(s.slices);
    free(s.nodes);
    free(s.cut);
    free(lists);
    return s.forest;
}

void loops_free(struct loop_forest *forest)
{
    free(forest->loops);
    free(forest->innermost);
}

bool loops_hold(const struct loop_forest *forest, uint32_t loop, uint32_t node)
{
    uint32_t around = forest->innermost[node];
    while (around != NO_LOOP && around > loop)
        around = forest->loops[around].parent;
    return around == loop;
}
