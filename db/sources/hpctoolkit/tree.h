/*
 * Both of HPCToolkit's formats give doubles that include those of a node's children, and leave out
 * some of the nodes that were measured. A node's own cost is therefore its value less its
 * children's.
 *
 * Costs are stored as integers. So all values are surveyed first, for the fewest decimals that
 * keep each metric exact, and are given a second time to be added.
 */
#ifndef DB_SOURCES_HPCTOOLKIT_TREE_H
#define DB_SOURCES_HPCTOOLKIT_TREE_H

#include "common/intern.h"
#include "db/sources/site.h"

/* A node's values pass to its parent for the metrics with which it shares a bit. */
enum { PASSES_NEVER = 0, PASSES_ALWAYS = 1 << 16 };

struct hpc_node {
    uint32_t parent, passes;
    uint32_t id;   /* the file's */
    uint32_t leaf; /* 0 until it is needed */
    struct site site;
};

struct hpc_metric {
    const char *name, *description;
    const char *unit; /* or NULL, for the one that the name tells */
    uint32_t passes;
    double rounding; /* the relative error with which its values were written */

    /* Private. */
    unsigned decimals;
    double bound; /* on its total */
    bool has_negatives, is_inexact;
    uint32_t number; /* in the merge */
};

struct hpc_value {
    uint32_t node, metric;
    double value; /* finite */
};

struct hpc_tree {
    struct merge *merge;
    struct hpc_node *nodes; /* the root is 0, and a parent comes before its children */
    struct hpc_metric *metrics;
    struct hpc_value *values; /* of the thread in hand; a node and a metric come at most once */
    size_t node_count, metric_count, value_count;

    /* Private. */
    size_t node_capacity, metric_capacity, value_capacity;
    struct string_table texts;
};

void hpc_tree_init(struct hpc_tree *tree, struct merge *merge);
void hpc_tree_free(struct hpc_tree *tree);
uint32_t hpc_tree_add_node(struct hpc_tree *tree, const struct hpc_node *node);
/* Copies the metric's texts. */
uint32_t hpc_tree_add_metric(struct hpc_tree *tree, const struct hpc_metric *metric);
void hpc_tree_add_value(struct hpc_tree *tree, struct hpc_value value);
/* Leaves the tree without values. The caller frees them. */
struct hpc_value *hpc_tree_take_values(struct hpc_tree *tree);
uint32_t hpc_tree_leaf(struct hpc_tree *tree, uint32_t node);

/* Uses up the values. */
void hpc_tree_survey(struct hpc_tree *tree);
/* Gives the merge the metrics, times first. Fails, naming `path`, if none can be read. */
bool hpc_tree_declare_metrics(struct hpc_tree *tree, const char *path, struct error *err);
/*
 * Uses up the values, for the merge's current thread. On failure `err` has only the cause: the
 * children of some node cost more than it does.
 */
bool hpc_tree_merge_values(struct hpc_tree *tree, struct error *err);

#endif
