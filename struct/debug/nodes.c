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
        return language == LANGUAGE_FLAT || language == LANGUAGE_FORTRAN ? IGNORE : KEEP;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return LOOK_INSIDE;
    default:
        return IGNORE;
    }
}

/* Notes `entry`, and moves `*parent` to it if it became a node. Returns whether to look inside. */
static bool note(struct entry entry, uint64_t offset, uint32_t *parent)
{
    struct open_unit *unit = entry.unit;
    const uint16_t tag = entry_tag(entry);
    const enum interest interest = interest_in(tag, unit->language);
    if (interest != KEEP)
        return interest == LOOK_INSIDE;
    const uint32_t number = unit->node_count++;
    unit->nodes = memory_grow(unit->nodes, &unit->node_capacity, number + 1, sizeof *unit->nodes);
    unit->nodes[number] = (struct node){ entry_id(unit->number, offset), *parent, number + 1, tag };
    *parent = number;
    if (tag != DW_TAG_subprogram)
        return true;
    if (entry_has(entry, DW_AT_declaration))
        return false;
    entry_ranges(entry, number, &unit->functions);
    return true;
}

static void walk(struct entry root)
{
    struct level {
        struct entry next;
        uint32_t parent;
    } levels[DEEPEST_ENTRY];
    levels[0] = (struct level){ entry_child(root), NO_NODE };
    uint64_t reached = 0;
    for (size_t depth = 1; depth;) {
        struct level *level = &levels[depth - 1];
        const struct entry entry = level->next;
        if (!entry.die) {
            depth--;
            continue;
        }
        /* A damaged link to a sibling may lead backwards. */
        const uint64_t offset = entry_offset(entry);
        level->next.die = NULL;
        if (offset > reached && offset <= UINT32_MAX) {
            reached = offset;
            uint32_t parent = level->parent;
            const bool looks_inside = note(entry, offset, &parent);
            if (looks_inside && depth == DEEPEST_ENTRY)
                unit_mark_damaged(entry.unit);
            else if (looks_inside)
                levels[depth++] = (struct level){ entry_child(entry), parent };
            level->next = entry_sibling(entry);
        } else {
            unit_mark_damaged(entry.unit);
        }
        entry_free(entry);
    }
}

const struct open_unit *unit_nodes(struct open_unit *unit)
{
    const struct entry root =
        unit->has_nodes ? (struct entry){ 0 } : entry_at(unit, unit->header.root);
    unit->has_nodes = true;
    if (!root.die)
        return unit;
    walk(root);
    entry_free(root);
    for (size_t i = unit->node_count; i--;) {
        const struct node *node = &unit->nodes[i];
        if (node->parent != NO_NODE && node->end > unit->nodes[node->parent].end)
            unit->nodes[node->parent].end = node->end;
    }
    ranges_sort(&unit->functions);
    return unit;
}
