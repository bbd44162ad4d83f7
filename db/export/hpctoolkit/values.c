/* profile.db and cct.db: each node's values in all four scopes, by thread and again by node. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/progress.h"
#include "db/export/hpctoolkit/parts.h"

struct sum {
    uint32_t node, metric;
    uint64_t in[SCOPE_COUNT];
};

/* With a node, it has all the node's ancestors. */
struct sums {
    struct key_table keys;
    struct sum *list;
    size_t capacity;
};

struct entry {
    uint32_t node, id, profile;
    double value;
};

struct values {
    struct parts *parts;
    struct sums thread, all;
    struct entry *entries; /* of all threads so far */
    size_t entry_count, entry_capacity;
};

static struct sum *sum_at(struct sums *sums, uint32_t node, uint32_t metric)
{
    sums->keys.key_size = 2 * sizeof(uint32_t);
    const uint32_t number = key_table_add(&sums->keys, (uint32_t[]){ node, metric });
    sums->list = memory_grow(sums->list, &sums->capacity, number + 1, sizeof *sums->list);
    sums->list[number].node = node;
    sums->list[number].metric = metric;
    return &sums->list[number];
}

static void sums_free(struct sums *sums)
{
    key_table_free(&sums->keys);
    free(sums->list);
    *sums = (struct sums){ 0 };
}

static void add_point(struct sums *sums, const struct nodes *nodes, uint32_t node,
                      struct value value)
{
    uint32_t known = sums->keys.count;
    sum_at(sums, node, value.metric)->in[SCOPE_POINT] += value.amount;
    for (; node && sums->keys.count > known; known++)
        sum_at(sums, node = nodes_get(nodes, node).parent, value.metric);
}

static void add_value(void *opaque, uint32_t thread, struct value value)
{
    (void)thread;
    struct values *values = opaque;
    struct nodes *nodes = &values->parts->nodes;
    if (!value.amount)
        return;
    const uint32_t node = nodes_leaf(nodes, value.context);
    add_point(&values->thread, nodes, node, value);
    add_point(&values->all, nodes, node, value);
}

static int compare_sums(const void *left, const void *right)
{
    const struct sum *a = left, *b = right;
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->metric, b->metric);
}

/* Sorts the sums, and fills in all scopes from the points. */
static void propagate(struct sums *sums, const struct nodes *nodes)
{
    memory_sort(sums->list, sums->keys.count, sizeof *sums->list, compare_sums);
    for (size_t i = sums->keys.count; i-- > 0;) {
        uint64_t *in = sums->list[i].in;
        for (int scope = SCOPE_FUNCTION; scope < SCOPE_COUNT; scope++)
            in[scope] += in[SCOPE_POINT];
        if (!sums->list[i].node)
            continue;
        const struct node node = nodes_get(nodes, sums->list[i].node);
        const struct sum key = { node.parent, sums->list[i].metric, { 0 } };
        struct sum *parent = bsearch(&key, sums->list, i, sizeof key, compare_sums);
        const bool is_enclosed = node.parent && node.relation == HPC_ENCLOSED;
        parent->in[SCOPE_EXECUTION] += in[SCOPE_EXECUTION];
        parent->in[SCOPE_FUNCTION] += is_enclosed ? in[SCOPE_FUNCTION] : 0;
        /* A loop's exclusive cost leaves out its inner loops, and a function's does not. */
        parent->in[SCOPE_LEX_AWARE] +=
            is_enclosed && node.type != HPC_LOOP ? in[SCOPE_LEX_AWARE] : 0;
        if (node.type == HPC_FUNCTION)
            in[SCOPE_LEX_AWARE] = in[SCOPE_FUNCTION];
    }
}

/* Uses up the sums. Returns the first of their entries. */
static size_t add_entries(struct values *values, struct sums *sums, uint32_t profile)
{
    const struct metric *metrics = profile_overview(values->parts->profile)->metrics;
    const size_t first = values->entry_count;
    propagate(sums, &values->parts->nodes);
    values->entries =
        memory_grow(values->entries, &values->entry_capacity,
                    first + SCOPE_COUNT * (size_t)sums->keys.count + 1, sizeof(struct entry));
    for (size_t i = 0; i < sums->keys.count; i++) {
        const struct sum *sum = &sums->list[i];
        for (uint32_t scope = 0; scope < SCOPE_COUNT; scope++)
            if (sum->in[scope])
                values->entries[values->entry_count++] =
                    (struct entry){ sum->node, sum->metric * SCOPE_COUNT + scope, profile,
                                    (double)sum->in[scope] /
                                        pow(10, metrics[sum->metric].decimals) };
    }
    sums_free(sums);
    return first;
}

/* How a block is arranged: the size of the key beside each value, and of that in its index. */
struct order {
    bool is_by_node;
    unsigned key_size, index_size;
};

static uint32_t index_key(const struct entry *entry, struct order order)
{
    return order.is_by_node ? entry->id : entry->node;
}

/* Appends the values and their index, and fills in the header at `header`. */
static void put_block(struct layout *layout, uint64_t header, const struct entry *entries,
                      size_t count, struct order order)
{
    output_patch(&layout->out, header, count);
    layout_point(layout, header + 8, layout_align(layout, 4));
    for (size_t i = 0; i < count; i++) {
        layout_number(layout, order.is_by_node ? entries[i].profile : entries[i].id,
                      order.key_size);
        layout_double(layout, entries[i].value);
    }
    layout_point(layout, header + 24, layout_align(layout, 4));
    uint64_t groups = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && index_key(&entries[i], order) == index_key(&entries[i - 1], order))
            continue;
        layout_number(layout, index_key(&entries[i], order), order.index_size);
        layout_number(layout, i, 8);
        groups++;
    }
    output_patch(&layout->out, header + 16, groups);
}

/* Begins and ends a section that is a table of zeroed records. Returns where they start. */
static uint64_t put_table(struct layout *layout, uint64_t count, unsigned size)
{
    layout_begin_section(layout, 0);
    const uint64_t records = layout_position(layout) + 16;
    layout_number(layout, records, 8);
    layout_number(layout, count, 4);
    layout_number(layout, size, 4);
    for (uint64_t i = 0; i < count * size / 8; i++)
        layout_number(layout, 0, 8);
    layout_end_section(layout);
    return records;
}

static void put_profile(struct values *values, struct layout *layout, uint64_t header,
                        struct sums *sums, uint32_t profile)
{
    const size_t first = add_entries(values, sums, profile);
    put_block(layout, header, values->entries + first, values->entry_count - first,
              (struct order){ false, 2, 4 });
    if (!profile) /* cct.db has no sums */
        values->entry_count = first;
}

static bool write_profiles(struct values *values, struct error *err)
{
    struct parts *parts = values->parts;
    struct layout layout = layout_create(parts->folder, HPC_PROFILE);
    const uint64_t headers = put_table(&layout, parts->thread_count + 1, HPC_PROFILE_SIZE);
    uint64_t *tuples = memory_new(parts->thread_count, sizeof *tuples);
    write_ids(parts, &layout, tuples);
    for (uint32_t i = 0; i < parts->thread_count; i++) {
        const uint64_t header = headers + (i + UINT64_C(1)) * HPC_PROFILE_SIZE;
        progress_show("writing threads", i, parts->thread_count);
        profile_visit_values(parts->profile, parts->threads[i], add_value, values);
        put_profile(values, &layout, header, &values->thread, i + 1);
        layout_point(&layout, header + 32, tuples[i]);
    }
    progress_clear();
    put_profile(values, &layout, headers, &values->all, 0);
    output_patch(&layout.out, headers + 40, HPC_IS_SUMMARY);
    free(tuples);
    return layout_close(&layout, err);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->node != b->node ? COMPARE(a->node, b->node)
           : a->id != b->id   ? COMPARE(a->id, b->id)
                              : COMPARE(a->profile, b->profile);
}

static bool write_contexts(struct values *values, struct error *err)
{
    const uint32_t count = values->parts->nodes.table.count;
    struct layout layout = layout_create(values->parts->folder, HPC_CCT);
    const uint64_t headers = put_table(&layout, count, HPC_CCT_BLOCK_SIZE);
    memory_sort(values->entries, values->entry_count, sizeof *values->entries, compare_entries);
    for (size_t node = 0, first = 0, end = 0; node < count; node++, first = end) {
        while (end < values->entry_count && values->entries[end].node == node)
            end++;
        put_block(&layout, headers + node * HPC_CCT_BLOCK_SIZE, values->entries + first,
                  end - first, (struct order){ true, 4, 2 });
    }
    return layout_close(&layout, err);
}

bool write_values(struct parts *parts, struct error *err)
{
    struct values values = { .parts = parts };
    const bool ok = write_profiles(&values, err) && write_contexts(&values, err);
    free(values.entries);
    return ok;
}
