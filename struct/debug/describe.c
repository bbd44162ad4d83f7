/* Gathers the calls that were inlined into one function. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "struct/debug/reader.h"

/* What makes two inlined calls the same. A compiler describes each copy of a call by itself. */
struct call_key {
    const char *name, *file, *call_file;
    uint32_t line, call_line;
    uint64_t parent;
};

static void add_context(struct function_source *source, struct context context)
{
    source->contexts = memory_grow(source->contexts, &source->context_capacity,
                                   source->context_count + 1, sizeof context);
    source->contexts[source->context_count++] = context;
}

static bool same_place(struct place a, struct place b)
{
    return a.file == b.file && a.line == b.line;
}

/* GCC splits a function, inlines the part back, and calls that a call from its first line. */
static bool is_own_part(const struct context *call, const struct context *host)
{
    return call->name == host->name && same_place(call->definition, host->definition) &&
           same_place(call->call, host->definition);
}

/* Clang makes two functions of an OpenMP region, and inlines one into the other. */
static bool is_own_region(const struct context *call, const struct context *host)
{
    return host->name && name_region_suffix(call->name) && name_region_suffix(host->name) &&
           (name_is_region_body(call->name) || strstr(host->name, ".omp_task_entry."));
}

static uint32_t context_of(struct debug_reader *reader, struct entry entry, uint32_t parent,
                           struct function_source *source, struct key_table *known)
{
    struct context call = reader_identify(reader, entry_origin(entry));
    call.call = entry_call(entry);
    call.parent = parent;
    call.depth = source->contexts[parent].depth + 1;
    if (!call.name)
        call.name = names_keep(reader->info->names, "(unnamed inlined function)");
    if (call.depth > DEEPEST_INLINE || is_own_part(&call, &source->contexts[parent]) ||
        is_own_region(&call, &source->contexts[parent]))
        return parent;
    if (!call.definition.file && !call.definition.line) {
        const struct home home = reader_home(reader, entry_origin(entry));
        call.name = home.name ? home.name : call.name;
        call.definition.file = home.place.file;
        call.first_line = home.place.line;
    }
    const struct call_key key = { call.name,           call.definition.file, call.call.file,
                                  context_line(&call), call.call.line,       parent };
    const uint32_t context = key_table_add(known, &key) + 1;
    if (context == source->context_count)
        add_context(source, call);
    return context;
}

static void add_calls(struct debug_reader *reader, const struct node *nodes, uint32_t function,
                      struct function_source *source)
{
    const uint32_t count = nodes[function].end - function;
    uint32_t *contexts = memory_new(count, sizeof *contexts); /* for each node from `function` on */
    struct key_table known = { .key_size = sizeof(struct call_key) };
    struct range_list ranges = { 0 };
    for (uint32_t i = 1; i < count; i++) {
        const struct node *node = &nodes[function + i];
        const uint32_t parent = contexts[node->parent - function];
        const bool inlined = node->tag == DW_TAG_inlined_subroutine && parent != NO_CONTEXT;
        const struct entry entry = reader_entry(reader, inlined ? node->id : 0);
        contexts[i] = NO_CONTEXT;
        if (!entry.die)
            continue;
        contexts[i] = context_of(reader, entry, parent, source, &known);
        entry_ranges(entry, contexts[i], &ranges);
        entry_free(entry);
    }
    source->ranges = ranges.items;
    source->range_count = ranges.count;
    key_table_free(&known);
    free(contexts);
}

uint64_t debug_function_end(struct debug_reader *reader, uint64_t address)
{
    if (!reader_enter(reader, address))
        return 0;
    const struct owned_range *code = ranges_find(&unit_nodes(reader->unit)->functions, address);
    return code ? code->range.end : 0;
}

struct function_source debug_describe(struct debug_reader *reader, uint64_t entry)
{
    struct function_source source = { 0 };
    add_context(&source, (struct context){ 0 });
    if (!reader || !reader_enter(reader, entry))
        return source;
    if (!reader->has_rows)
        unit_rows(reader->unit, &reader->rows);
    reader->has_rows = true;
    source.rows = reader->rows.items;
    source.row_count = reader->rows.count;
    const struct open_unit *unit = unit_nodes(reader->unit);
    const struct owned_range *code = ranges_find(&unit->functions, entry);
    if (code) {
        source.contexts[0] = reader_identify(reader, unit->nodes[code->owner].id);
        add_calls(reader, unit->nodes, code->owner, &source);
    }
    /* What the compiler or an assembler made up is defined where its code starts. */
    struct place *definition = &source.contexts[0].definition;
    const struct place start = rows_function_start(&reader->rows, entry);
    if ((start.file || start.line) && (!definition->file || !definition->line))
        *definition = start;
    return source;
}

uint32_t function_source_context(const struct function_source *source, uint64_t address)
{
    for (size_t i = source->range_count; i--;)
        if (address >= source->ranges[i].range.start && address < source->ranges[i].range.end)
            return source->ranges[i].owner;
    return 0;
}

void function_source_free(struct function_source *source)
{
    free(source->contexts);
    free(source->ranges);
}
