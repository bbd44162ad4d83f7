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

/* May any kind of entry in the unit link to its sibling? Clang's never do. */
static bool has_links(const struct open_unit *unit)
{
    struct cursor c = section_from(&unit->sections, SECTION_ABBREV, unit->header.abbreviations);
    while (cursor_left(&c) && *c.at) {
        cursor_varint(&c);  /* the number */
        cursor_varint(&c);  /* the tag */
        cursor_take(&c, 1); /* whether it has children */
        for (uint64_t name = 1, form = 0; name || form;) {
            name = cursor_varint(&c);
            form = cursor_varint(&c);
            if (name == DW_AT_sibling || form == DW_FORM_indirect)
                return true;
            if (form == DW_FORM_implicit_const)
                cursor_varint(&c);
        }
    }
    return c.failed;
}

/*
 * libdwarf 20210528 never returns from reading past an entry that links to itself as its sibling.
 * So where there are links, it may read past only the entries that the walk has been through.
 */
struct walk {
    struct level {
        struct entry entry;
        uint32_t parent;
        bool is_wanted; /* or it is only being checked */
        bool is_cut;    /* its last entries are unchecked */
    } levels[DEEPEST_ENTRY];
    size_t depth;
    uint64_t reached;
    bool has_links;
};

static bool needs_checking(const struct walk *w, struct entry entry)
{
    return w->has_links && !entry_is_skipped_whole(entry);
}

static void go_to_sibling(struct walk *w, bool is_checked)
{
    struct level *level = &w->levels[w->depth - 1];
    const struct entry entry = level->entry;
    level->is_cut = !is_checked && needs_checking(w, entry);
    level->entry = level->is_cut ? (struct entry){ 0 } : entry_sibling(entry);
    entry_free(entry);
}

static void visit(struct walk *w, struct level *level)
{
    const struct entry entry = level->entry;
    const uint64_t offset = entry_offset(entry);
    if (offset <= w->reached || offset > UINT32_MAX) { /* a damaged link may lead backwards */
        unit_mark_damaged(entry.unit);
        entry_free(entry);
        *level = (struct level){ .is_cut = true };
        return;
    }
    w->reached = offset;
    uint32_t parent = level->parent;
    const bool is_wanted = level->is_wanted && note(entry, offset, &parent);
    if (!is_wanted && !needs_checking(w, entry)) {
        go_to_sibling(w, true);
    } else if (w->depth == DEEPEST_ENTRY) {
        unit_mark_damaged(entry.unit);
        go_to_sibling(w, false);
    } else {
        w->levels[w->depth++] = (struct level){ entry_child(entry), parent, is_wanted, false };
    }
}

static void walk(struct entry root)
{
    struct walk w = { .levels = { { entry_child(root), NO_NODE, true, false } },
                      .depth = 1,
                      .has_links = has_links(root.unit) };
    while (w.depth) {
        struct level *level = &w.levels[w.depth - 1];
        if (level->entry.die)
            visit(&w, level);
        else if (--w.depth)
            go_to_sibling(&w, !level->is_cut);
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
