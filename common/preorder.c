#include "common/preorder.h"

#include <stdlib.h>

#include "common/memory.h"

struct sorting {
    const uint32_t *parents;
    sibling_order *compare;
    const void *state;
};

static int compare_nodes(const void *left, const void *right, void *opaque)
{
    const struct sorting *sorting = opaque;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order = COMPARE(sorting->parents[a], sorting->parents[b]);
    return order ? order : sorting->compare(a, b, sorting->state);
}

struct preorder preorder_create(const uint32_t *parents, uint32_t count, sibling_order *compare,
                                const void *state)
{
    const struct preorder order = { memory_new(count, sizeof(uint32_t)),
                                    memory_new(count, sizeof(uint32_t)) };
    uint32_t *sorted = memory_new(count, sizeof *sorted);
    for (uint32_t i = count; i-- > 1;) {
        order.sizes[parents[i]] += ++order.sizes[i];
        sorted[i] = i;
    }
    order.sizes[0]++;
    qsort_r(sorted + 1, count - 1, sizeof *sorted, compare_nodes,
            &(struct sorting){ parents, compare, state });
    for (uint32_t i = 1, parent = 0, next = 1; i < count; i++) {
        if (parents[sorted[i]] != parent) {
            parent = parents[sorted[i]];
            next = order.places[parent] + 1;
        }
        order.places[sorted[i]] = next;
        next += order.sizes[sorted[i]];
    }
    free(sorted);
    return order;
}

void preorder_free(struct preorder *order)
{
    free(order->places);
    free(order->sizes);
}
