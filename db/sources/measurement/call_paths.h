/*
 * The distinct call paths of all logs that one member reads. Threads define much the same paths
 * again and again, and only a new one is worth looking up in its binary.
 */
#ifndef DB_SOURCES_MEASUREMENT_CALL_PATHS_H
#define DB_SOURCES_MEASUREMENT_CALL_PATHS_H

#include "db/sources/measurement/definitions.h"
#include "db/sources/measurement/places.h"

/* What takes the cost of a sample on a path. The context is 0 until it is first needed. */
struct leaf {
    uint32_t context : 31;
    uint32_t is_partial : 1; /* its stack did not reach the start */
};

/* Start zeroed. Paths are numbered from the root, 0. */
struct call_paths {
    struct node *nodes; /* by path, with paths for parents */
    struct leaf *leaves;
    uint32_t count;
    uint32_t *of_node; /* the path of each node of the latest stream */

    /* Private. */
    size_t node_capacity, leaf_capacity, stream_capacity, hash_capacity;
    uint64_t *hashes;
    struct path_slot *slots;
    unsigned slot_bits;
    struct position *positions;
    uint32_t placed;
};

void call_paths_add(struct call_paths *paths, const struct definitions *stream);
/* Puts all paths so far into the merge. */
void call_paths_place(struct call_paths *paths, struct places *places);
/* The same, and the leaf of this one. */
struct leaf call_paths_leaf(struct call_paths *paths, struct places *places, uint32_t path);
void call_paths_free(struct call_paths *paths);

#endif
