#include "db/query/call_tree.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/preorder.h"
#include "common/progress.h"
#include "db/query/rows.h"
#include "db/query/stretches.h"

/* Leaves the nodes in any order in which a parent comes before its children. */
static void gather(struct call_tree *tree, struct profile *profile, uint32_t metric,
                   bool with_loops)
{
    struct database *db = profile_database(profile);
    struct key_table keys = { .key_size = 2 * sizeof(uint32_t) }; /* parent and name */
    struct buffer name = { 0 };
    const uint64_t count = database_overview(db)->contexts;
    database_load_tree(db, UINT32_MAX);
    key_table_add(&keys, (uint32_t[]){ UINT32_MAX, 0 });
    tree->nodes[0] = (struct call_node){ "total", .inclusive = profile_total(profile, metric) };
    for (uint32_t at = 1; at < count && progress_step("merging calls", at, count); at++) {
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
            *node = (struct call_node){
                tree->names.texts[text], parent,        tree->nodes[parent].depth + 1, context.kind,
                context.scope,           .inclusive = 0
            };
        node->inclusive += profile_inclusive(profile, metric, at);
    }
    tree->count = keys.count;
    key_table_free(&keys);
    buffer_free(&name);
}

static int compare_names(uint32_t a, uint32_t b, const void *opaque)
{
    const struct call_node *nodes = opaque;
    return strcmp(nodes[a].name, nodes[b].name);
}

static struct preorder find_order(const struct call_tree *tree)
{
    uint32_t *parents = memory_new(tree->count, sizeof *parents);
    for (uint32_t i = 0; i < tree->count; i++)
        parents[i] = tree->nodes[i].parent;
    const struct preorder order = preorder_create(parents, tree->count, compare_names, tree->nodes);
    free(parents);
    return order;
}

void call_tree_create(struct call_tree *tree, struct profile *profile, uint32_t metric,
                      bool with_loops)
{
    const size_t contexts = profile_overview(profile)->contexts;
    *tree = (struct call_tree){ .nodes = memory_new(contexts, sizeof *tree->nodes),
                                .node_of = memory_new(contexts, sizeof *tree->node_of) };
    gather(tree, profile, metric, with_loops);
    struct preorder order = find_order(tree);
    const uint32_t *places = order.places;
    struct call_node *ordered = memory_new(tree->count, sizeof *ordered);
    for (uint32_t i = 0; i < tree->count; i++) {
        struct call_node *node = &ordered[places[i]];
        *node = tree->nodes[i];
        node->parent = places[node->parent];
        node->size = order.sizes[i];
        node->own = node->inclusive;
        if (i)
            ordered[node->parent].own -= node->inclusive;
    }
    for (size_t at = 0; at < contexts; at++)
        tree->node_of[at] = places[tree->node_of[at]];
    preorder_free(&order);
    free(tree->nodes);
    tree->nodes = ordered;
}

uint32_t call_tree_hottest_child(const struct call_tree *tree, uint32_t node)
{
    const struct call_node *nodes = tree->nodes;
    uint32_t hottest = node;
    for (uint32_t child = node + 1; child < node + nodes[node].size; child += nodes[child].size)
        if (nodes[child].inclusive > (hottest == node ? 0 : nodes[hottest].inclusive))
            hottest = child;
    return hottest;
}

uint32_t call_tree_hot_path(const struct call_tree *tree, uint32_t node, double share)
{
    for (uint32_t next; (next = call_tree_hottest_child(tree, node)) != node; node = next)
        if (node &&
            (double)tree->nodes[next].inclusive < share * (double)tree->nodes[node].inclusive)
            break;
    return node;
}

uint32_t call_tree_twin(const struct call_tree *tree, const struct call_tree *other, uint32_t node)
{
    const uint32_t depth = other->nodes[node].depth;
    const char **path = memory_new(depth, sizeof *path);
    for (; node; node = other->nodes[node].parent)
        path[other->nodes[node].depth - 1] = other->nodes[node].name;
    for (uint32_t i = 0; i < depth; i++) {
        const uint32_t end = node + tree->nodes[node].size;
        for (uint32_t child = node + 1; child < end; child += tree->nodes[child].size)
            if (tree->nodes[child].inclusive && strcmp(tree->nodes[child].name, path[i]) == 0)
                node = child;
    }
    free(path);
    return node;
}

uint32_t call_tree_context(const struct call_tree *tree, struct profile *profile, uint32_t metric,
                           uint32_t node)
{
    uint32_t best = 0;
    for (uint32_t at = 1; node && at < profile_overview(profile)->contexts; at++)
        if (tree->node_of[at] == node && (!best || profile_inclusive(profile, metric, at) >
                                                       profile_inclusive(profile, metric, best)))
            best = at;
    return best;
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
