#include "struct/functions.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/radix.h"
#include "struct/cold_parts.h"
#include "struct/elf/frames.h"
#include "struct/flow/code.h"
#include "struct/flow/gaps.h"

enum { STUB_SIZE = 16, FUNCTION_ALIGNMENT = 16 };

/* Adds a piece, cut to the code that it starts in. Returns NULL if it starts in none. */
static struct piece *add_piece(struct function_table *table, uint64_t start, uint64_t size)
{
    const struct range *code = binary_code_at(table->binary, start);
    if (!code)
        return NULL;
    table->pieces =
        memory_grow(table->pieces, &table->capacity, table->count + 1, sizeof *table->pieces);
    struct piece *piece = &table->pieces[table->count++];
    *piece =
        (struct piece){ .range = { start, size < code->end - start ? start + size : code->end } };
    return piece;
}

static void add_stub(struct function_table *table, uint64_t start, uint64_t size)
{
    struct sweep sweep = sweep_over(table->binary, (struct range){ start, start + size });
    struct instruction jump = { 0 };
    while (instruction_goes_on(&jump) && sweep_next(&sweep, &jump))
        continue;
    const struct slot *slot =
        jump.kind == INSTRUCTION_JUMP_SLOT ? symbols_slot(table->symbols, jump.target) : NULL;
    struct piece *piece = slot ? add_piece(table, start, size) : NULL;
    if (piece)
        piece->stub = slot;
}

static void add_stubs(struct function_table *table)
{
    static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
    for (size_t i = 0; i < LENGTH(names) && table->symbols->slot_count; i++) {
        const struct section *section = binary_section(table->binary, names[i]);
        if (!section)
            continue;
        /* A static program's stubs are half the size, and its section does not say so. */
        const bool is_static = !binary_section(table->binary, ".dynsym");
        const bool small = section->entry_size == STUB_SIZE / 2 ||
                           (is_static && section->size > 1 && section->bytes[0] == 0xff);
        const uint64_t size = small ? STUB_SIZE / 2 : STUB_SIZE;
        for (uint64_t offset = 0; offset < section->size; offset += size)
            add_stub(table, section->address + offset, size);
    }
}

static bool is_named(const struct piece *piece)
{
    return piece->symbol || piece->stub;
}

/* Settles what `last` and the `next` piece have in common. False if nothing is left of `next`. */
static bool settle(const struct function_table *table, struct piece *last, const struct piece *next)
{
    const bool unbounded = last->range.end == last->range.start;
    if (next && next->range.start == last->range.start) {
        if (unbounded)
            last->range.end = next->range.end;
        last->handlers = next->handlers;
        return false;
    }
    if (unbounded)
        last->range.end = binary_code_at(table->binary, last->range.start)->end;
    if (!next || next->range.start >= last->range.end)
        return true;
    if (!unbounded && is_named(last) && next->range.end <= last->range.end)
        return false;
    last->range.end = next->range.start;
    return true;
}

/* Of pieces with one start, that which was added first counts. */
static void make_disjoint(struct function_table *table)
{
    radix_sort_items(table->pieces, table->count, sizeof *table->pieces);
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++)
        if (!kept || settle(table, &table->pieces[kept - 1], &table->pieces[i]))
            table->pieces[kept++] = table->pieces[i];
    if (kept)
        settle(table, &table->pieces[kept - 1], NULL);
    table->count = kept;
}

static void fill_gap(struct function_table *table, struct range gap, struct debug_reader *debug)
{
    if (gap.end - gap.start < FUNCTION_ALIGNMENT && gap.end % FUNCTION_ALIGNMENT == 0)
        return;
    gap.start = gap_skip_padding(table->binary, gap);
    struct gap_calls calls = gap_find_calls(table->binary, gap);
    while (gap.start < gap.end) {
        uint64_t end = debug ? debug_function_end(debug, gap.start) : 0;
        if (end <= gap.start || end > gap.end)
            end = gap_function_end(table->binary, gap, &calls);
        add_piece(table, gap.start, end - gap.start);
        gap.start = gap_skip_padding(table->binary, (struct range){ end, gap.end });
    }
    free(calls.targets);
}

static void fill_gaps(struct function_table *table, struct debug_reader *debug)
{
    const size_t known = table->count;
    size_t next = 0;
    for (size_t i = 0; i < table->binary->code_count; i++) {
        struct range rest = table->binary->code[i];
        for (; next < known && table->pieces[next].range.start < rest.end; next++) {
            const struct range taken = table->pieces[next].range;
            if (rest.start < taken.start)
                fill_gap(table, (struct range){ rest.start, taken.start }, debug);
            rest.start = taken.end;
        }
        if (rest.start < rest.end)
            fill_gap(table, rest, debug);
    }
    if (table->count > known)
        radix_sort_items(table->pieces, table->count, sizeof *table->pieces);
}

void functions_find(struct function_table *table, const struct binary *binary,
                    const struct symbols *symbols, struct debug_reader *debug)
{
    *table = (struct function_table){ .binary = binary, .symbols = symbols };
    size_t frame_count;
    struct frame *frames = frames_read(binary, &frame_count);
    table->pieces = memory_new(table->capacity = symbols->count + symbols->slot_count + frame_count,
                               sizeof *table->pieces);
    for (size_t i = 0; i < symbols->count; i++) {
        struct piece *piece = add_piece(table, symbols->items[i].address, symbols->items[i].size);
        if (piece)
            piece->symbol = symbols->items[i].name;
    }
    add_stubs(table);
    for (size_t i = 0; i < frame_count; i++) {
        struct piece *piece = add_piece(table, frames[i].start, frames[i].end - frames[i].start);
        if (piece)
            piece->handlers = frames[i].handlers;
    }
    make_disjoint(table);
    fill_gaps(table, debug);
    cold_parts_join(table, frames, frame_count);
    free(frames);
}

void functions_free(struct function_table *table)
{
    free(table->pieces);
}

const struct piece *functions_at(const struct function_table *table, uint64_t address)
{
    const size_t n = count_up_to(table->pieces, table->count, sizeof *table->pieces, address);
    return n && address < table->pieces[n - 1].range.end ? &table->pieces[n - 1] : NULL;
}
