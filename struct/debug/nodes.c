/* One walk over a unit's entries that notes where its functions and inlined calls are. */
#include "common/memory.h"
#include "struct/debug/reader.h"

enum { DEEPEST_ENTRY = 1024 };

enum interest { IGNORE, LOOK_INSIDE, KEEP };

static enum interest interest_in(Dwarf_Half tag, enum language language)
{
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return KEEP;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return language == LANGUAGE_SCOPED ? KEEP : IGNORE;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return LOOK_INSIDE;
    default:
        return IGNORE;
    }
}

/* Notes `entry`, and moves `*parent` to it if it became a node. Returns whether to look inside. */
static bool note(struct debug_reader *reader, uint32_t unit, Dwarf_Die entry, uint64_t offset,
                 uint32_t *parent)
{
    const struct unit *header = &reader->info->units[unit];
    Dwarf_Half tag = 0;
    reader_ok(reader, dwarf_tag(entry, &tag, &reader->error));
    const enum interest interest = interest_in(tag, header->language);
    if (interest != KEEP)
        return interest == LOOK_INSIDE;
    struct unit_cache *cache = &reader->caches[unit];
    const uint32_t number = cache->node_count++;
    cache->nodes =
        memory_grow(cache->nodes, &cache->node_capacity, number + 1, sizeof *cache->nodes);
    cache->nodes[number] = (struct node){ offset, *parent, number + 1, tag };
    *parent = number;
    if (tag != DW_TAG_subprogram)
        return true;
    if (entry_has(reader, entry, DW_AT_declaration))
        return false;
    entry_ranges(reader, entry, unit, number, &cache->functions);
    return true;
}

static void walk(struct debug_reader *reader, uint32_t unit, Dwarf_Die root)
{
    struct level {
        Dwarf_Die next;
        uint32_t parent;
    } levels[DEEPEST_ENTRY] = { { entry_child(reader, root), NO_NODE } };
    uint64_t reached = 0;
    for (size_t depth = 1; depth;) {
        struct level *level = &levels[depth - 1];
        Dwarf_Die entry = level->next;
        if (!entry) {
            depth--;
            continue;
        }
        /* A damaged link to a sibling may lead backwards. */
        const uint64_t offset = entry_offset(reader, entry);
        level->next = NULL;
        if (offset > reached) {
            reached = offset;
            uint32_t parent = level->parent;
            if (note(reader, unit, entry, offset, &parent) && depth < DEEPEST_ENTRY)
                levels[depth++] = (struct level){ entry_child(reader, entry), parent };
            level->next = entry_sibling(reader, entry);
        }
        dwarf_dealloc_die(entry);
    }
}

const struct unit_cache *unit_nodes(struct debug_reader *reader, uint32_t unit)
{
    struct unit_cache *cache = &reader->caches[unit];
    Dwarf_Die root = cache->has_nodes ? NULL : entry_at(reader, reader->info->units[unit].offset);
    cache->has_nodes = true;
    if (!root)
        return cache;
    walk(reader, unit, root);
    dwarf_dealloc_die(root);
    for (size_t i = cache->node_count; i--;) {
        const struct node *node = &cache->nodes[i];
        if (node->parent != NO_NODE && node->end > cache->nodes[node->parent].end)
            cache->nodes[node->parent].end = node->end;
    }
    ranges_sort(&cache->functions);
    return cache;
}
