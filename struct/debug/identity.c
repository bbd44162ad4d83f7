/*
 * The name of a function and where it is defined. These are spread over a chain of entries: an
 * instance, its abstract origin, and that one's declaration. All copies of a function, inlined or
 * not, end in the same declaration and so get the same answer.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "struct/debug/reader.h"
#include "struct/demangle.h"

enum { LONGEST_CHAIN = 8, MOST_QUALIFIERS = 24 };

struct declaration {
    uint64_t id; /* of the last entry in the chain */
    const char *name, *linkage_name;
    struct place place;
    uint32_t column;
};

static void read_link(struct entry entry, struct declaration *d)
{
    if (!d->name)
        d->name = entry_string(entry, DW_AT_name);
    if (!d->linkage_name)
        d->linkage_name = entry_string(entry, DW_AT_linkage_name);
    if (!d->linkage_name)
        d->linkage_name = entry_string(entry, DW_AT_MIPS_linkage_name);
    if (!d->place.line)
        d->place.line = (uint32_t)entry_number(entry, DW_AT_decl_line).value;
    if (!d->column)
        d->column = (uint32_t)entry_number(entry, DW_AT_decl_column).value;
    const struct number file =
        d->place.file ? (struct number){ 0 } : entry_number(entry, DW_AT_decl_file);
    if (file.form)
        d->place.file = unit_file(entry.unit, file.value);
}

/* Without `details`, finds only the id. */
static struct declaration follow(struct debug_reader *reader, uint64_t id, bool details)
{
    struct declaration d = { 0 };
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        const struct entry entry = reader_entry(reader, id);
        if (!entry.die)
            break;
        d.id = id;
        if (details)
            read_link(entry, &d);
        id = entry_origin(entry);
        entry_free(entry);
    }
    return d;
}

static void load_copies(struct debug_reader *reader)
{
    const struct open_unit *unit = unit_nodes(reader->unit);
    reader->has_copies = true;
    for (size_t i = 0; i < unit->functions.count; i++) {
        const struct owned_range *code = &unit->functions.items[i];
        const struct symbol *symbol = symbols_at(reader->info->symbols, code->range.start);
        if (!symbol || symbol_is_cold(symbol->name))
            continue;
        reader->copies = memory_grow(reader->copies, &reader->copy_capacity, reader->copy_count + 1,
                                     sizeof *reader->copies);
        reader->copies[reader->copy_count++] =
            (struct copy){ follow(reader, unit->nodes[code->owner].id, false).id, symbol };
    }
    memory_sort(reader->copies, reader->copy_count, sizeof *reader->copies, compare_keys);
}

/* The best symbol among the current unit's out-of-line copies of a function, or NULL. */
static const char *symbol_of(struct debug_reader *reader, uint64_t origin)
{
    if (!reader->has_copies)
        load_copies(reader);
    const struct symbol *best = NULL;
    size_t n = count_up_to(reader->copies, reader->copy_count, sizeof *reader->copies, origin);
    for (; n && reader->copies[n - 1].origin == origin; n--)
        if (!best || symbol_is_better(reader->copies[n - 1].symbol, best))
            best = reader->copies[n - 1].symbol;
    return best ? best->name : NULL;
}

static const struct node *enclosing_node(struct debug_reader *reader, uint64_t id)
{
    if (!id)
        return NULL;
    const struct open_unit *unit = unit_nodes(reader_unit(reader, unit_of_entry(id)));
    const size_t n = count_up_to(unit->nodes, unit->node_count, sizeof *unit->nodes, id);
    if (!n || unit->nodes[n - 1].id != id || unit->nodes[n - 1].parent == NO_NODE)
        return NULL;
    return &unit->nodes[unit->nodes[n - 1].parent];
}

static bool is_class(const struct node *node)
{
    return node->tag == DW_TAG_structure_type || node->tag == DW_TAG_class_type;
}

/* How many classes just before this one have its place too, as the lambdas of one macro do. */
static unsigned count_twins(struct debug_reader *reader, const struct node *node,
                            struct declaration d)
{
    const struct node *nodes = reader_unit(reader, unit_of_entry(node->id))->nodes;
    unsigned twins = 0;
    for (size_t i = (size_t)(node - nodes); d.place.line && i-- && i != node->parent;) {
        if (nodes[i].parent != node->parent || !is_class(&nodes[i]))
            continue;
        const struct declaration other = follow(reader, nodes[i].id, true);
        if (other.place.line != d.place.line || other.column != d.column)
            break;
        twins++;
    }
    return twins;
}

/* A class without a name is known by its line and column, which are the same in every unit. */
static void print_unnamed(struct debug_reader *reader, const struct node *node,
                          struct declaration d, const char *member, struct buffer *name)
{
    buffer_printf(name, "{%s",
                  member && strncmp(member, "operator()", 10) == 0 ? "lambda" : "unnamed");
    if (d.place.line)
        buffer_printf(name, "@%" PRIu32, d.place.line);
    if (d.place.line && d.column)
        buffer_printf(name, ":%" PRIu32, d.column);
    const unsigned twins = count_twins(reader, node, d);
    if (twins)
        buffer_printf(name, "#%u", twins + 1);
    buffer_printf(name, "}");
}

static bool names_a_lambda(const char *name)
{
    return name && strstr(name, "<lambda(");
}

static void number_namesakes(struct open_unit *unit)
{
    struct string_table names = { 0 };
    struct key_table seen = { .key_size = 2 * sizeof(uint32_t) };
    uint32_t *counts = memory_new(unit->node_count, sizeof *counts);
    unit->ordinals = memory_new(unit->node_count, sizeof *unit->ordinals);
    for (size_t i = 0; i < unit->node_count; i++) {
        const struct node *node = &unit->nodes[i];
        const struct entry entry = node->tag == DW_TAG_inlined_subroutine
                                       ? (struct entry){ 0 }
                                       : entry_at(unit, node->id & UINT32_MAX);
        const char *name = entry.die ? entry_string(entry, DW_AT_name) : NULL;
        if (names_a_lambda(name))
            unit->ordinals[i] = ++counts[key_table_add(
                &seen, (uint32_t[]){ node->parent, string_table_add(&names, name) })];
        entry_free(entry);
    }
    free(counts);
    key_table_free(&seen);
    string_table_free(&names);
}

/* GCC spells all lambdas with the same parameters alike, also in the names of templates. */
static void print_named(struct debug_reader *reader, struct declaration d, struct buffer *name)
{
    buffer_printf(name, "%s", d.name);
    if (!names_a_lambda(d.name))
        return;
    struct open_unit *unit = reader_unit(reader, unit_of_entry(d.id));
    if (!unit_nodes(unit)->ordinals)
        number_namesakes(unit);
    const size_t n = count_up_to(unit->nodes, unit->node_count, sizeof *unit->nodes, d.id);
    if (n && unit->nodes[n - 1].id == d.id && unit->ordinals[n - 1] > 1)
        buffer_printf(name, "#%" PRIu32, unit->ordinals[n - 1]);
}

/* The name after those of the namespaces, modules, classes and functions around it. */
static const char *qualified_name(struct debug_reader *reader, struct declaration d)
{
    struct declaration parts[MOST_QUALIFIERS] = { d };
    const struct node *nodes[MOST_QUALIFIERS] = { NULL };
    size_t count = 1;
    for (; count < LENGTH(parts) && (nodes[count] = enclosing_node(reader, parts[count - 1].id));
         count++)
        parts[count] = follow(reader, nodes[count]->id, true);
    struct buffer name = { 0 };
    while (--count) {
        if (parts[count].name)
            print_named(reader, parts[count], &name);
        else if (nodes[count]->tag == DW_TAG_namespace)
            buffer_printf(&name, "(anonymous namespace)");
        else
            print_unnamed(reader, nodes[count], parts[count], parts[count - 1].name, &name);
        buffer_printf(&name, "::");
    }
    print_named(reader, d, &name);
    const char *kept = names_keep(reader->info->names, buffer_text(&name));
    buffer_free(&name);
    return kept;
}

static const char *name_of(struct debug_reader *reader, struct declaration d)
{
    struct names *names = reader->info->names;
    if (d.linkage_name && symbol_is_mangled(d.linkage_name)) {
        /* Rust's older mangling has only a hash of the types that a generic function is for. */
        const char *types =
            d.name && reader->unit->language == LANGUAGE_RUST && d.linkage_name[1] == 'Z'
                ? strchr(d.name, '<')
                : NULL;
        return names_function(names, d.linkage_name, types ? types : "");
    }
    /* What dwz has factored out does not say. */
    const enum language own = reader_unit(reader, unit_of_entry(d.id))->language;
    const enum language language = own != LANGUAGE_UNKNOWN ? own : reader->unit->language;
    /*
     * GCC gives no linkage name to a C++ function that is local to its file, but its symbol has
     * the parameters. A C name with an underscore in front often has a public alias.
     */
    if (!d.name || language == LANGUAGE_SCOPED || (language == LANGUAGE_FLAT && *d.name == '_')) {
        const char *symbol = symbol_of(reader, d.id);
        if (symbol && (!d.name || language == LANGUAGE_FLAT || symbol_is_mangled(symbol)))
            return names_function(names, symbol, "");
    }
    if (!d.name)
        return d.linkage_name ? names_function(names, d.linkage_name, "") : NULL;
    if (language == LANGUAGE_FLAT || name_region_suffix(d.name))
        return names_function(names, d.name, "");
    return qualified_name(reader, d);
}

/* GCC nests an OpenMP region in its function, and names it after that one's symbol. */
static const char *name_with_host(struct debug_reader *reader, struct declaration d)
{
    const char *suffix = d.name ? name_region_suffix(d.name) : NULL;
    const struct node *around = suffix ? enclosing_node(reader, d.id) : NULL;
    const struct declaration host = around && around->tag == DW_TAG_subprogram
                                        ? follow(reader, around->id, true)
                                        : (struct declaration){ 0 };
    if (!host.name)
        return name_of(reader, d);
    char *name = memory_printf("%s%s", name_of(reader, host), suffix);
    const char *kept = names_keep(reader->info->names, name);
    free(name);
    return kept;
}

struct context reader_identify(struct debug_reader *reader, uint64_t id)
{
    const uint32_t known = reader->identified.count;
    const uint32_t number = key_table_add(&reader->identified, &id);
    if (number == known) {
        struct declaration d = follow(reader, id, true);
        /* GCC says where a lambda is only for its class. */
        const struct node *around = d.place.line ? NULL : enclosing_node(reader, d.id);
        if (around && is_class(around))
            d.place = follow(reader, around->id, true).place;
        reader->identities = memory_grow(reader->identities, &reader->identity_capacity, number + 1,
                                         sizeof *reader->identities);
        reader->identities[number] =
            (struct context){ .name = d.id ? name_with_host(reader, d) : NULL,
                              .definition = d.place };
    }
    return reader->identities[number];
}
