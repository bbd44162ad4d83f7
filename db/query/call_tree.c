#include "db/query/call_tree.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/query/rows.h"
#include "db/query/stretches.h"

/* Leaves the nodes in any order in which a parent comes before its children. */
static void gather(struct call_tree *tree, struct profile *profile, uint32_t metric,
                   bool with_loops)
{
    struct database *db = profile_database(profile);
    struct key_table keys = { .key_size = 2 * sizeof(uint32_t) }; /* parent and name */
    struct buffer name = { 0 };
    key_table_add(&keys, (uint32_t[]){ UINT32_MAX, 0 });
    tree->nodes[0] = (struct call_node){ "total", .inclusive = profile_total(profile, metric) };
    for (uint32_t at = 1; at < database_overview(db)->contexts; at++) {
        const struct context context = database_context(db, at);
        const uint32_t parent = tree->node_of[at] = tree->node_of[context.parent];
        if (!kind_is_frame(context.kind) && !(with_loops && context.kind == KIND_LOOP))
            continue;
        const struct scope scope = database_scope(db, context.scope);
        name.size = 0;
        code_name(db, context.kind, &scope, &name);
        const uint32_t text = string_table_add(&tree->names, buffer_text(&name));
        tree->node_of[at] = key_table_add(&keys, (uint32_t[]){ parent, text });
        struct call_node *node = &tree->nodes[tree->node_of[at]];
        if (!node->name)
            *node = (struct call_node){ tree->names.texts[text],
                                        parent,
                                        tree->nodes[parent].depth + 1,
                                        context.kind,
                                        context.scope,
                                        0,
                                        0 };
        node->inclusive += profile_inclusive(profile, metric, at);
    }
    tree->count = keys.count;
    key_table_free(&keys);
    buffer_free(&name);
}

static int compare_siblings(const void *left, const void *right, void *opaque)
{
    const struct call_node *nodes = opaque;
    const struct call_node *a = &nodes[*(const uint32_t *)left],
                           *b = &nodes[*(const uint32_t *)right];
    return a->parent != b->parent ? COMPARE(a->parent, b->parent) : strcmp(a->name, b->name);
}

/* Each node's place in pre-order. The caller frees it. */
static uint32_t *find_places(const struct call_tree *tree)
{
    uint32_t *sizes = memory_new(tree->count, sizeof *sizes);
    uint32_t *order = memory_new(tree->count, sizeof *order);
    uint32_t *places = memory_new(tree->count, sizeof *places);
    for (uint32_t i = tree->count; i-- > 1;) {
        sizes[tree->nodes[i].parent] += ++sizes[i];
        order[i] = i;
    }
    qsort_r(order + 1, tree->count - 1, sizeof *order, compare_siblings, tree->nodes);
    for (uint32_t i = 1, parent = 0, next = 1; i < tree->count; i++) {
        if (tree->nodes[order[i]].parent != parent) {
            parent = tree->nodes[order[i]].parent;
            next = places[parent] + 1;
        }
        places[order[i]] = next;
        next += sizes[order[i]];
    }
    free(sizes);
    free(order);
    return places;
}

void call_tree_create(struct call_tree *tree, struct profile *profile, uint32_t metric,
                      bool with_loops)
{
    const size_t contexts = profile_overview(profile)->contexts;
    *tree = (struct call_tree){ .nodes = memory_new(contexts, sizeof *tree->nodes),
                                .node_of = memory_new(contexts, sizeof *tree->node_of) };
    gather(tree, profile, metric, with_loops);
    uint32_t *places = find_places(tree);
    struct call_node *ordered = memory_new(tree->count, sizeof *ordered);
    for (uint32_t i = 0; i < tree->count; i++) {
        struct call_node *node = &ordered[places[i]];
        *node = tree->nodes[i];
        node->parent = places[node->parent];
        node->own = node->inclusive;
        if (i)
            ordered[node->parent].own -= node->inclusive;
    }
    for (size_t at = 0; at < contexts; at++)
        tree->node_of[at] = places[tree->node_of[at]];
    free(places);
    free(tree->nodes);
    tree->nodes = ordered;
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->nodes);
    free(tree->node_of);
    string_table_free(&tree->names);
}

struct slicer {
    const struct call_node *nodes;
    struct slice *slices;
    size_t count, capacity;
    size_t *open; /* by depth */
    size_t open_capacity;
    uint32_t node;
};

static void move_to(struct slicer *slicer, uint32_t target, uint64_t time)
{
    const struct call_node *nodes = slicer->nodes;
    slicer->open =
        memory_grow(slicer->open, &slicer->open_capacity, nodes[target].depth + 1, sizeof(size_t));
    slicer->slices = memory_grow(slicer->slices, &slicer->capacity,
                                 slicer->count + nodes[target].depth + 1, sizeof *slicer->slices);
    uint32_t shared = target;
    while (slicer->node != shared) {
        if (nodes[shared].depth > nodes[slicer->node].depth) {
            shared = nodes[shared].parent;
        } else {
            slicer->slices[slicer->open[nodes[slicer->node].depth]].to = time;
            slicer->node = nodes[slicer->node].parent;
        }
    }
    slicer->count += nodes[target].depth - nodes[shared].depth;
    size_t place = slicer->count;
    for (uint32_t at = target; at != shared; at = nodes[at].parent) {
        slicer->slices[--place] = (struct slice){ time, time, at };
        slicer->open[nodes[at].depth] = place;
    }
    slicer->node = target;
}

struct slice *call_tree_slices(const struct call_tree *tree, struct profile *profile,
                               uint32_t thread, size_t *count)
{
    struct slicer slicer = { .nodes = tree->nodes };
    uint64_t from, to;
    profile_time_range(profile, &from, &to);
    struct stretches stretch = stretches_of(profile, thread, from, to);
    while (stretches_next(&stretch))
        if (stretch.from < stretch.to)
            move_to(&slicer, stretch.context == TRACE_IDLE ? 0 : tree->node_of[stretch.context],
                    stretch.from);
    move_to(&slicer, 0, stretch.to);
    free(slicer.open);
    *count = slicer.count;
    return slicer.slices;
}
