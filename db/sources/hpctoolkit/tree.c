#include "db/sources/hpctoolkit/tree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/sources/hpctoolkit/format.h"

#define NOT_DECLARED UINT32_MAX
/* What adding up many doubles may have put a value off by, in proportion. */
#define NOISE 1e-11
#define LARGEST_TOTAL 1e18

enum { FINEST_CLOCK = 9 }; /* decimals; values that need more come from a division */

void hpc_tree_init(struct hpc_tree *tree, struct merge *merge)
{
    *tree = (struct hpc_tree){ .merge = merge };
    hpc_tree_add_node(tree, &(struct hpc_node){ 0 });
}

void hpc_tree_free(struct hpc_tree *tree)
{
    free(tree->nodes);
    free(tree->metrics);
    free(tree->values);
    string_table_free(&tree->texts);
}

uint32_t hpc_tree_add_node(struct hpc_tree *tree, const struct hpc_node *node)
{
    tree->nodes =
        memory_grow(tree->nodes, &tree->node_capacity, tree->node_count + 1, sizeof *node);
    tree->nodes[tree->node_count] = *node;
    return (uint32_t)tree->node_count++;
}

uint32_t hpc_tree_add_metric(struct hpc_tree *tree, const struct hpc_metric *metric)
{
    tree->metrics =
        memory_grow(tree->metrics, &tree->metric_capacity, tree->metric_count + 1, sizeof *metric);
    struct hpc_metric *copy = &tree->metrics[tree->metric_count];
    *copy = *metric;
    copy->name = string_table_keep(&tree->texts, metric->name);
    copy->unit =
        string_table_keep(&tree->texts, metric->unit ? metric->unit : hpc_unit(metric->name));
    copy->description = string_table_keep(&tree->texts, metric->description);
    return (uint32_t)tree->metric_count++;
}

void hpc_tree_add_value(struct hpc_tree *tree, struct hpc_value value)
{
    tree->values =
        memory_grow(tree->values, &tree->value_capacity, tree->value_count + 1, sizeof value);
    tree->values[tree->value_count++] = value;
}

struct hpc_value *hpc_tree_take_values(struct hpc_tree *tree)
{
    struct hpc_value *values = tree->values;
    tree->values = NULL;
    tree->value_count = tree->value_capacity = 0;
    return values;
}

uint32_t hpc_tree_leaf(struct hpc_tree *tree, uint32_t number)
{
    struct hpc_node *node = &tree->nodes[number];
    if (!node->leaf)
        node->leaf = site_leaf(tree->merge, node->site);
    return node->leaf;
}

static bool passes_up(const struct hpc_tree *tree, const struct hpc_value *value)
{
    return value->node && tree->nodes[value->node].passes & tree->metrics[value->metric].passes;
}

static long double scaled(double value, unsigned decimals)
{
    long double factor = 1;
    while (decimals--)
        factor *= 10;
    return value * factor;
}

static bool is_whole(long double value)
{
    return fabsl(value - rintl(value)) <= value * NOISE;
}

void hpc_tree_survey(struct hpc_tree *tree)
{
    for (size_t i = 0; i < tree->value_count; i++) {
        const struct hpc_value *value = &tree->values[i];
        struct hpc_metric *metric = &tree->metrics[value->metric];
        metric->has_negatives |= value->value < 0;
        if (value->value <= 0)
            continue;
        while (metric->decimals < MAX_DECIMALS && !is_whole(scaled(value->value, metric->decimals)))
            metric->decimals++;
        if (!passes_up(tree, value) || !tree->nodes[value->node].parent)
            metric->bound += value->value;
        else if (metric->bound < value->value) /* it is more than its parent, an error */
            metric->bound = value->value;
    }
    tree->value_count = 0;
}

/* The first metric is the one that views sort by, and hpcprof's order means nothing. */
static int precedence(const struct hpc_metric *metric)
{
    if (metric->bound == 0)
        return 3;
    static const char *const clocks[] = { "CPUTIME", "REALTIME", "WALLCLOCK", "cpu time" };
    for (size_t i = 0; i < LENGTH(clocks); i++)
        if (strncmp(metric->name, clocks[i], strlen(clocks[i])) == 0)
            return 0;
    const char *unit = metric->unit;
    return strcmp(unit, "s") == 0 || strcmp(unit, "us") == 0 ? 1 : 2;
}

static int compare_metrics(const void *left, const void *right)
{
    const struct hpc_metric *a = *(struct hpc_metric *const *)left,
                            *b = *(struct hpc_metric *const *)right;
    if (precedence(a) != precedence(b))
        return COMPARE(precedence(a), precedence(b));
    return strcmp(a->name, b->name) ? strverscmp(a->name, b->name) : COMPARE(a, b);
}

/* Under a name of its own, since the merge would add up two metrics of one name. */
static void declare(struct hpc_tree *tree, struct hpc_metric *metric, struct string_table *names)
{
    metric->is_inexact = metric->rounding > 0 || metric->decimals > FINEST_CLOCK;
    for (; metric->decimals && scaled(metric->bound, metric->decimals) > LARGEST_TOTAL;
         metric->decimals--)
        metric->is_inexact = true;
    char *name = memory_string(metric->name);
    for (size_t known = names->count, number = (size_t)(metric - tree->metrics) + 1;
         string_table_add(names, name) < known; number += tree->metric_count) {
        free(name);
        name = memory_printf("%s #%zu", metric->name, number);
    }
    metric->number =
        merge_metric(tree->merge, &(struct metric){ name, metric->unit, metric->description,
                                                    .decimals = metric->decimals });
    free(name);
}

bool hpc_tree_declare_metrics(struct hpc_tree *tree, const char *path, struct error *err)
{
    struct hpc_metric **order = memory_new(tree->metric_count, sizeof *order);
    for (size_t i = 0; i < tree->metric_count; i++)
        order[i] = &tree->metrics[i];
    memory_sort(order, tree->metric_count, sizeof *order, compare_metrics);
    struct string_table names = { 0 };
    size_t declared = 0, hidden = 0;
    const char *refused = NULL;
    bool has_values = false;
    for (size_t i = 0; i < tree->metric_count; i++) {
        struct hpc_metric *metric = order[i];
        metric->number = NOT_DECLARED;
        if (metric->has_negatives || metric->bound >= 0x1p64) {
            merge_note(tree->merge, "the metric '%s' was not read: it has %s",
                       refused = metric->name,
                       metric->has_negatives ? "negative values" : "values beyond 64 bits");
            continue;
        }
        declare(tree, metric, &names);
        has_values |= metric->bound > 0;
        hidden += declared++ && metric->bound == 0;
    }
    merge_hide_metrics(tree->merge, hidden);
    string_table_free(&names);
    free(order);
    if (refused && !has_values)
        return error_set(err,
                         "%s: the metric '%s' has negative or absurdly large values\ncopy the "
                         "file again, or rerun hpcprof",
                         path, refused);
    if (!has_values)
        merge_note(tree->merge, "every metric of this database is zero");
    return declared ||
           error_set(err, "%s: holds no metrics, or none whose values add up along calls", path);
}

/* A node's value in one metric, and the sum of its children's. */
struct balance {
    uint64_t own, below, children;
};

static bool settle(struct hpc_tree *tree, uint32_t node, const struct hpc_metric *metric,
                   const struct balance *balance, struct error *err)
{
    const double slack = (double)balance->own * (metric->rounding + 100 * NOISE);
    /* Early versions have no value for the root. */
    if (node && balance->below > balance->own &&
        (double)(balance->below - balance->own) >
            slack + (double)(metric->is_inexact ? balance->children : 0))
        return error_set(err, "context %" PRIu32 " has %.9Lg of %s, but those below it have %.9Lg",
                         tree->nodes[node].id, balance->own / scaled(1, metric->decimals),
                         metric->name, balance->below / scaled(1, metric->decimals));
    const uint64_t amount = balance->own > balance->below ? balance->own - balance->below : 0;
    if (amount && !(balance->children && metric->is_inexact && (double)amount <= slack))
        merge_value(tree->merge,
                    &(struct value){ hpc_tree_leaf(tree, node), metric->number, amount });
    return true;
}

bool hpc_tree_merge_values(struct hpc_tree *tree, struct error *err)
{
    struct key_table keys = { .key_size = 2 * sizeof(uint32_t) };
    struct balance *balances = memory_new(2 * tree->value_count, sizeof *balances);
    for (size_t i = 0; i < tree->value_count; i++) {
        const struct hpc_value *value = &tree->values[i];
        const struct hpc_metric *metric = &tree->metrics[value->metric];
        if (metric->number == NOT_DECLARED)
            continue;
        const uint64_t amount = (uint64_t)rintl(scaled(value->value, metric->decimals));
        balances[key_table_add(&keys, (uint32_t[]){ value->node, value->metric })].own = amount;
        if (!passes_up(tree, value))
            continue;
        const uint32_t parent[] = { tree->nodes[value->node].parent, value->metric };
        struct balance *above = &balances[key_table_add(&keys, parent)];
        if (__builtin_add_overflow(above->below, amount, &above->below))
            above->below = UINT64_MAX;
        above->children++;
    }
    const uint32_t(*key)[2] = keys.keys;
    bool ok = true;
    for (uint32_t i = 0; ok && i < keys.count; i++)
        ok = settle(tree, key[i][0], &tree->metrics[key[i][1]], &balances[i], err);
    tree->value_count = 0;
    key_table_free(&keys);
    free(balances);
    return ok;
}
