/*
 * With line tables only, Clang does not say where an inlined function is defined. Its own lines do,
 * taken over all its copies in the unit. Another unit may have kept other lines of it, so a line
 * is given only if no other unit can have the function, or if an out-of-line copy settles it.
 */
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "struct/debug/reader.h"

struct place rows_function_start(const struct line_rows *rows, uint64_t entry)
{
    const struct line_row *items = rows->items;
    size_t n = count_up_to(items, rows->count, sizeof *items, entry);
    while (n > 1 && items[n - 2].address == entry && items[n - 2].line)
        n--;
    return n ? (struct place){ items[n - 1].file, items[n - 1].line } : (struct place){ 0 };
}

static void lower(struct place *home, struct place own)
{
    if (own.file && own.line && (!home->file || (own.file == home->file && own.line < home->line)))
        *home = own;
}

/* `owners` has for each row the number of the innermost function. */
static void claim_rows(const struct line_rows *rows, struct entry call, uint32_t function,
                       uint32_t *owners)
{
    struct range_list ranges = { 0 };
    entry_ranges(call, 0, &ranges);
    for (size_t r = 0; r < ranges.count; r++) {
        const struct range range = ranges.items[r].range;
        size_t n = count_up_to(rows->items, rows->count, sizeof *rows->items, range.end - 1);
        for (; n && rows->items[n - 1].address >= range.start; n--)
            owners[n - 1] = function;
    }
    free(ranges.items);
}

/* Fills `functions` with the number of each node's origin. Number 0 stands for none. */
static void gather_lines(struct debug_reader *reader, const struct open_unit *unit,
                         uint32_t *functions)
{
    const struct line_rows *rows = &reader->rows;
    uint32_t *owners = memory_new(rows->count, sizeof *owners);
    for (size_t i = 0; i < unit->node_count; i++) {
        const struct node *node = &unit->nodes[i];
        const struct entry entry = reader_entry(reader, node->id);
        if (!entry.die)
            continue;
        functions[i] = key_table_add(&reader->origins, &(uint64_t){ entry_origin(entry) });
        if (node->tag == DW_TAG_inlined_subroutine && node->parent != NO_NODE) {
            claim_rows(rows, entry, functions[i], owners);
            lower(&reader->homes[functions[node->parent]].place, entry_call(entry));
        }
        entry_free(entry);
    }
    for (size_t i = 0; i + 1 < rows->count; i++)
        if (rows->items[i].address != rows->items[i + 1].address)
            lower(&reader->homes[owners[i]].place,
                  (struct place){ rows->items[i].file, rows->items[i].line });
    free(owners);
}

/* Is `whole` the name `bare` with its class and parameters, of no template or lambda? */
static bool is_called(const char *whole, const char *bare)
{
    const size_t length = strlen(bare), plain = strcspn(whole, "<{$");
    for (const char *at = whole; length && (at = strstr(at, bare)) && at <= whole + plain; at++)
        if ((at == whole || at[-1] == ':') && (!at[length] || at[length] == '('))
            return true;
    return false;
}

/* An out-of-line copy without inlined calls has no entry, and is known by its lines and symbol. */
static void find_bare_copies(struct debug_reader *reader, const struct open_unit *unit)
{
    const struct line_rows *rows = &reader->rows;
    const struct symbol **symbols = memory_new(rows->count, sizeof *symbols), *symbol = NULL;
    struct key_table lines = { .key_size = sizeof(uint64_t[2]) };
    for (size_t i = 0; i < rows->count; i++) {
        const struct line_row *row = &rows->items[i];
        const struct symbol *next = symbols_at(reader->info->symbols, row->address);
        symbol = next ? next : symbol;
        if (row->line && !ranges_find(&unit->functions, row->address))
            symbols[key_table_add(&lines, (uint64_t[]){ (uintptr_t)row->file, row->line })] =
                symbol;
    }
    for (uint32_t i = 1; i < reader->origins.count; i++) {
        struct home *home = &reader->homes[i];
        const uint32_t n =
            key_table_find(&lines, (uint64_t[]){ (uintptr_t)home->place.file, home->place.line });
        if (n == INTERN_MISSING || !symbols[n])
            continue;
        const char *name = names_function(reader->info->names, symbols[n]->name, "");
        const char *bare =
            reader_identify(reader, ((const uint64_t *)reader->origins.keys)[i]).name;
        if (bare && is_called(name, bare))
            *home = (struct home){ rows_function_start(rows, symbols[n]->address), name };
    }
    key_table_free(&lines);
    free(symbols);
}

static void forget_lines_of_headers(struct debug_reader *reader)
{
    const struct entry root = entry_at(reader->unit, reader->unit->header.root);
    const char *own = root.die ? entry_string(root, DW_AT_name) : NULL;
    for (struct home *home = reader->homes; home < reader->homes + reader->origins.count; home++)
        if (!home->name && home->place.file &&
            (!own || strcmp(path_base(home->place.file), path_base(own)) != 0))
            home->place.line = 0;
    entry_free(root);
}

static void find_homes(struct debug_reader *reader)
{
    const struct open_unit *unit = unit_nodes(reader->unit);
    uint32_t *functions = memory_new(unit->node_count, sizeof *functions);
    free(reader->homes);
    reader->homes = memory_new(unit->node_count + 1, sizeof *reader->homes);
    key_table_add(&reader->origins, &(uint64_t){ 0 });
    gather_lines(reader, unit, functions);
    find_bare_copies(reader, unit);
    forget_lines_of_headers(reader);
    for (size_t i = unit->functions.count; i--;) {
        const struct owned_range *code = &unit->functions.items[i];
        reader->homes[functions[code->owner]] =
            (struct home){ rows_function_start(&reader->rows, code->range.start), NULL };
    }
    reader->homes[0] = (struct home){ 0 };
    free(functions);
}

struct home reader_home(struct debug_reader *reader, uint64_t origin)
{
    const struct entry entry = reader_entry(reader, origin);
    const bool is_defined_nowhere = entry.die && entry_has(entry, DW_AT_artificial);
    entry_free(entry);
    if (is_defined_nowhere)
        return (struct home){ 0 };
    if (!reader->origins.count)
        find_homes(reader);
    const uint32_t number = key_table_find(&reader->origins, &origin);
    return reader->homes[number == INTERN_MISSING ? 0 : number];
}
