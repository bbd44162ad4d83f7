/* Loop finding against a model that follows the definition with reachability and bit sets. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "common/memory.h"
#include "struct/flow/loops.h"

enum { MOST_NODES = 14, MOST_LOOPS = 4 * MOST_NODES };

typedef uint32_t set;

struct successors {
    set of[MOST_NODES];
};

struct region {
    set nodes;
    uint32_t header, depth;
    struct successors uncut;
};

struct model {
    uint32_t count;
    struct successors edges;
    uint32_t origin[MOST_NODES];
    struct region regions[MOST_LOOPS]; /* the whole graph, and then the loops */
    uint32_t region_count;
};

static set only(uint32_t node)
{
    return (set)1 << node;
}

/* The nodes at the end of one or more edges from `from`, by paths that stay in `allowed`. */
static set reach(const struct successors *edges, set from, set allowed)
{
    set reached = 0;
    for (int round = 0; round < MOST_NODES; round++)
        for (uint32_t n = 0; n < MOST_NODES; n++)
            if ((from | reached) & only(n))
                reached |= edges->of[n] & allowed;
    return reached;
}

static void find_origins(struct model *m, uint32_t root)
{
    set left = only(m->count) - 1;
    for (; left; root = left ? __builtin_ctz(left) : 0) {
        const set reached = only(root) | reach(&m->edges, only(root), left);
        for (uint32_t n = 0; n < m->count; n++)
            if (reached & only(n))
                m->origin[n] = root;
        left &= ~reached;
    }
}

static set entries_of(const struct model *m, set loop)
{
    set entries = 0;
    for (uint32_t to = 0; to < m->count; to++)
        for (uint32_t from = 0; from < m->count; from++)
            if (m->origin[to] == to || (!(loop & only(from)) && m->edges.of[from] & only(to) &&
                                        m->origin[from] == m->origin[to]))
                entries |= only(to) & loop;
    return entries;
}

/* Does the edge from `from` to the entry `to` close an inner loop? */
static bool is_spared(const struct model *m, set loop, set entries, uint32_t from, uint32_t to)
{
    const set others = entries & ~only(to);
    if (others)
        return !((others | reach(&m->edges, others, loop & ~only(to))) & only(from));
    set exits = 0;
    for (uint32_t n = 0; n < m->count; n++)
        if (loop & only(n) && m->edges.of[n] & ~loop)
            exits |= only(n);
    return exits && __builtin_popcount(m->edges.of[from]) == 2 &&
           !((exits | reach(&m->edges, exits, loop & ~only(to))) & only(from));
}

static void add_loop(struct model *m, const struct region *parent, set nodes)
{
    const set entries = entries_of(m, nodes);
    assert_true(entries && m->region_count < MOST_LOOPS);
    struct region *loop = &m->regions[m->region_count++];
    *loop = (struct region){ nodes, __builtin_ctz(entries), parent->depth + 1, parent->uncut };
    for (uint32_t from = 0; from < m->count; from++)
        for (uint32_t to = 0; to < m->count; to++)
            if (nodes & only(from) && entries & only(to) && !is_spared(m, nodes, entries, from, to))
                loop->uncut.of[from] &= ~only(to);
}

static void solve(struct model *m, uint32_t root)
{
    find_origins(m, root);
    m->regions[m->region_count++] = (struct region){ only(m->count) - 1, 0, 0, m->edges };
    for (const struct region *r = m->regions; r < m->regions + m->region_count; r++) {
        set reached[MOST_NODES];
        for (uint32_t n = 0; n < m->count; n++)
            reached[n] = r->nodes & only(n) ? reach(&r->uncut, only(n), r->nodes) : 0;
        for (uint32_t a = 0; a < m->count; a++) {
            set cycle = 0;
            for (uint32_t b = 0; b < m->count; b++)
                if (reached[a] & only(b) && reached[b] & only(a))
                    cycle |= only(b);
            if (cycle && (uint32_t)__builtin_ctz(cycle) == a)
                add_loop(m, r, cycle);
        }
    }
}

static void check(const struct model *m, const struct loop_forest *forest)
{
    assert_int_equal(forest->count, m->region_count - 1);
    uint64_t matched = 0;
    for (uint32_t loop = 0; loop < forest->count; loop++) {
        set nodes = 0;
        for (uint32_t n = 0; n < m->count; n++)
            nodes |= loops_hold(forest, loop, n) ? only(n) : 0;
        uint32_t r = 1;
        while (r < m->region_count && m->regions[r].nodes != nodes)
            r++;
        assert_true(r < m->region_count && !(matched >> r & 1));
        matched |= UINT64_C(1) << r;
        assert_int_equal(forest->loops[loop].header, m->regions[r].header);
        assert_int_equal(forest->loops[loop].depth, m->regions[r].depth);
    }
}

static uint32_t below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(*seed >> 33) % limit;
}

static void random_graphs_match_the_model(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t nested = 0;
    for (int trial = 0; trial < 10000; trial++) {
        struct model m = { .count = 1 + below(&seed, MOST_NODES) };
        struct edge edges[3 * MOST_NODES];
        size_t edge_count = 0;
        /* Half of the graphs have a path through all nodes, as code that falls through has. */
        for (uint32_t n = 1; trial % 2 && n < m.count; n++) {
            m.edges.of[n - 1] |= only(n);
            edges[edge_count++] = (struct edge){ n - 1, n };
        }
        for (uint32_t extra = below(&seed, 2 * m.count); extra--;) {
            const uint32_t from = below(&seed, m.count), to = below(&seed, m.count);
            if (!(m.edges.of[from] & only(to)))
                edges[edge_count++] = (struct edge){ from, to };
            m.edges.of[from] |= only(to);
        }
        const uint32_t root = trial % 4 == 1 ? 0 : below(&seed, m.count);
        solve(&m, root);
        struct digraph graph = digraph_create(m.count, edges, edge_count);
        struct loop_forest forest = loops_find(&graph, root, NULL);
        check(&m, &forest);
        nested += m.regions[m.region_count - 1].depth > 2;
        loops_free(&forest);
        digraph_free(&graph);
    }
    assert_true(nested > 100);
}

static void a_huge_nest_is_cut_off(void **state)
{
    (void)state;
    enum { NODES = 100000 };
    struct edge *edges = memory_new(2 * NODES, sizeof *edges);
    size_t count = 0;
    for (uint32_t n = 1; n < NODES; n++)
        edges[count++] = (struct edge){ n - 1, n };
    for (uint32_t n = 0; n < NODES / 2; n++)
        edges[count++] = (struct edge){ NODES - 1 - n, n };
    struct digraph graph = digraph_create(NODES, edges, count);
    struct loop_forest forest = loops_find(&graph, 0, NULL);
    assert_int_equal(forest.count, DEEPEST_LOOP);
    assert_int_equal(forest.innermost[NODES / 2], DEEPEST_LOOP - 1);
    loops_free(&forest);
    digraph_free(&graph);
    free(edges);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_match_the_model),
        cmocka_unit_test(a_huge_nest_is_cut_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
