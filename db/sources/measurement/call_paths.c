/*
 * The table is far larger than a cache, and a child's key would have to wait for its parent's
 * number. So a path is found by a hash of all its frames, which is known beforehand and lets the
 * slot be fetched early. Among siblings that hash is one to one, so it and the parent identify.
 */
#include "db/sources/measurement/call_paths.h"

#include <stdlib.h>

#include "common/memory.h"

enum { FEWEST_SLOT_BITS = 8, LOOKAHEAD = 24 };

struct path_slot {
    uint64_t hash;
    uint32_t parent, path; /* the root has none, so path 0 is free */
};

static uint64_t hash_frame(uint64_t parent_hash, const struct node *node)
{
    const uint64_t binary = node->binary + 1U,
                   frame = node->address ^ (binary << 48 | binary >> 16);
    const uint64_t mixed = (parent_hash + frame + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
}

static inline struct path_slot *find_slot(const struct call_paths *paths, uint64_t hash,
                                          uint32_t parent)
{
    for (size_t at = hash >> (64 - paths->slot_bits);; at++) {
        struct path_slot *slot = &paths->slots[at & ((UINT64_C(1) << paths->slot_bits) - 1)];
        if (!slot->path || (slot->hash == hash && slot->parent == parent))
            return slot;
    }
}

static void grow_slots(struct call_paths *paths)
{
    struct path_slot *old = paths->slots;
    const size_t count = old ? UINT64_C(1) << paths->slot_bits : 0;
    paths->slot_bits = old ? paths->slot_bits + 1 : FEWEST_SLOT_BITS;
    paths->slots = memory_new(UINT64_C(1) << paths->slot_bits, sizeof *old);
    for (size_t i = 0; i < count; i++)
        if (old[i].path)
            *find_slot(paths, old[i].hash, old[i].parent) = old[i];
    free(old);
}

static uint32_t add_path(struct call_paths *paths, struct node node)
{
    paths->nodes = memory_grow(paths->nodes, &paths->node_capacity, paths->count + 1, sizeof node);
    paths->leaves =
        memory_grow(paths->leaves, &paths->leaf_capacity, paths->count + 1, sizeof *paths->leaves);
    paths->nodes[paths->count] = node;
    paths->leaves[paths->count].is_partial =
        paths->leaves[node.parent].is_partial ||
        (node.binary == NOT_DEFINED &&
         (node.address == LOG_PARTIAL_STACK || node.address == LOG_CUT_STACK));
    return paths->count++;
}

void call_paths_add(struct call_paths *paths, const struct definitions *stream)
{
    const struct node *nodes = stream->nodes;
    const size_t count = stream->node_count;
    if (!paths->count) {
        add_path(paths, nodes[0]);
        grow_slots(paths);
    }
    uint64_t *hashes = paths->hashes =
        memory_grow(paths->hashes, &paths->hash_capacity, count + LOOKAHEAD, sizeof *hashes);
    paths->of_node =
        memory_grow(paths->of_node, &paths->stream_capacity, count, sizeof *paths->of_node);
    for (size_t i = 1; i < count; i++)
        hashes[i] = hash_frame(hashes[nodes[i].parent], &nodes[i]);
    for (size_t i = 1; i < count; i++) {
        __builtin_prefetch(&paths->slots[hashes[i + LOOKAHEAD] >> (64 - paths->slot_bits)]);
        const uint32_t parent = paths->of_node[nodes[i].parent];
        struct path_slot *slot = find_slot(paths, hashes[i], parent);
        if (!slot->path)
            *slot = (struct path_slot){ hashes[i], parent,
                                        add_path(paths, (struct node){ parent, nodes[i].binary,
                                                                       nodes[i].address }) };
        paths->of_node[i] = slot->path;
        if (paths->count * UINT64_C(5) > UINT64_C(3) << paths->slot_bits)
            grow_slots(paths);
    }
}

void call_paths_place(struct call_paths *paths, struct places *places)
{
    if (paths->placed == paths->count)
        return;
    paths->positions = memory_resize(paths->positions, paths->count, sizeof *paths->positions);
    paths->positions[0] = (struct position){ 0 };
    for (uint32_t i = paths->placed ? paths->placed : 1; i < paths->count; i++) {
        const struct node *node = &paths->nodes[i];
        const struct position caller = paths->positions[node->parent];
        paths->positions[i] = node->binary == NOT_DEFINED
                                  ? places_enter_marker(places, caller, node->address)
                                  : places_enter(places, caller, node->binary, node->address);
    }
    paths->placed = paths->count;
}

struct leaf call_paths_leaf(struct call_paths *paths, struct places *places, uint32_t path)
{
    call_paths_place(paths, places);
    if (!paths->leaves[path].context)
        paths->leaves[path].context =
            path ? places_leaf(places, paths->positions[path])
                 : places_enter_marker(places, paths->positions[0], paths->nodes->address).context;
    return paths->leaves[path];
}

void call_paths_free(struct call_paths *paths)
{
    free(paths->nodes);
    free(paths->leaves);
    free(paths->of_node);
    free(paths->hashes);
    free(paths->slots);
    free(paths->positions);
}
