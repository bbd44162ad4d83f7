/* The tree of calls by name alone, as a flame graph has it: without lines and call sites. */
#ifndef DB_QUERY_CALL_TREE_H
#define DB_QUERY_CALL_TREE_H

#include "common/intern.h"
#include "db/query/profile.h"

struct call_node {
    const char *name;
    uint32_t parent, depth;
    uint32_t kind, scope; /* of its first context */
    uint32_t size;        /* of its subtree */
    uint64_t inclusive, own;
};

/* In pre-order from the root, 0, with siblings by name. Nodes without cost are there too. */
struct call_tree {
    struct call_node *nodes;
    uint32_t count;
    uint32_t *node_of; /* by context */
    struct string_table names;
};

void call_tree_create(struct call_tree *tree, struct profile *profile, uint32_t metric,
                      bool with_loops);
void call_tree_free(struct call_tree *tree);

/* The node itself if it has no child with any cost. */
uint32_t call_tree_hottest_child(const struct call_tree *tree, uint32_t node);
/* The end of the path from `node` on which each has `share` of its parent. */
uint32_t call_tree_hot_path(const struct call_tree *tree, uint32_t node, double share);
/* The node with the same path as one of `other`, or else with as much of that path as has cost. */
uint32_t call_tree_twin(const struct call_tree *tree, const struct call_tree *other, uint32_t node);
/* The costliest of the frames or loops that were merged into a node. */
uint32_t call_tree_context(const struct call_tree *tree, struct profile *profile, uint32_t metric,
                           uint32_t node);

/* A stay of one thread in one node. */
struct slice {
    uint64_t from, to;
    uint32_t node;
};

/* Those in the selected time, each before the ones nested in it. The caller frees them. */
struct slice *call_tree_slices(const struct call_tree *tree, struct profile *profile,
                               uint32_t thread, size_t *count);

#endif
