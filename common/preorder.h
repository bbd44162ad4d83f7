/* Numbers the nodes of a tree in pre-order, without recursion. */
#ifndef COMMON_PREORDER_H
#define COMMON_PREORDER_H

#include <stdint.h>

struct preorder {
    uint32_t *places, *sizes; /* by the old numbers; a size counts the node and all below it */
};

typedef int sibling_order(uint32_t a, uint32_t b, const void *state);

/* The root is 0, and any other node has a higher number than its parent. */
struct preorder preorder_create(const uint32_t *parents, uint32_t count, sibling_order *compare,
                                const void *state);
void preorder_free(struct preorder *order);

#endif
