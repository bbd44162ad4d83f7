/* A unit's source files, and the rows that its line table's program produces. */
#include <stdlib.h>

#include "common/memory.h"
#include "struct/debug/reader.h"

static const struct line_header *header_of(struct open_unit *unit)
{
    if (unit->has_line_header)
        return &unit->line_header;
    unit->has_line_header = true;
    if (unit->lines != NO_LINES &&
        !line_header_read(&unit->line_header, &unit->file->dwarf.sections, unit->lines,
                          unit->folder))
        unit_mark_damaged(unit);
    unit->files = memory_new(unit->line_header.files.count, sizeof *unit->files);
    return &unit->line_header;
}

const char *unit_file(struct open_unit *unit, uint64_t number)
{
    const struct line_header *header = header_of(unit);
    if (number >= header->files.count)
        return NULL;
    char *path = unit->files[number] ? NULL : line_header_path(header, number);
    if (path)
        unit->files[number] = names_path(unit->info->names, path);
    free(path);
    return unit->files[number];
}

/* Rows of rising addresses, the last of which only marks the end. */
struct sequence {
    uint64_t start;
    size_t first, count;
};

static int compare_sequences(const void *first, const void *second)
{
    const struct sequence *a = first, *b = second;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->first, b->first);
}

/* Keeps the sequences in order of address, less those of code that the linker discarded. */
static void keep_sequences(const struct binary *binary, struct line_rows *kept,
                           const struct line_row *rows, struct sequence *sequences, size_t count)
{
    memory_sort(sequences, count, sizeof *sequences, compare_sequences);
    uint64_t reached = 1;
    for (const struct sequence *s = sequences; s < sequences + count; s++) {
        if (s->start < reached || !binary_code_at(binary, s->start))
            continue;
        kept->items =
            memory_grow(kept->items, &kept->capacity, kept->count + s->count, sizeof *rows);
        for (const struct line_row *row = rows + s->first; row < rows + s->first + s->count;
             row++) {
            if (row->address >= reached) {
                kept->items[kept->count++] = *row;
                reached = row->address;
            }
        }
    }
}

/* DWARF's state machine, and what it has produced. */
struct machine {
    struct open_unit *unit;
    const struct line_header *header;
    struct cursor program;
    uint64_t address, file;
    uint32_t line;
    struct line_row *rows;
    size_t row_count, row_capacity, first_row; /* of the current sequence */
    struct sequence *sequences;
    size_t sequence_count, sequence_capacity;
};

static void start_sequence(struct machine *m)
{
    m->address = 0;
    m->file = m->line = 1;
    m->first_row = m->row_count;
}

static void add_row(struct machine *m, const char *file)
{
    if (m->row_count == m->row_capacity)
        m->rows = memory_grow(m->rows, &m->row_capacity, m->row_count + 256, sizeof *m->rows);
    m->rows[m->row_count++] = (struct line_row){ m->address, file, file ? m->line : 0 };
}

static void end_sequence(struct machine *m)
{
    add_row(m, NULL);
    m->sequences = memory_grow(m->sequences, &m->sequence_capacity, m->sequence_count + 1,
                               sizeof *m->sequences);
    m->sequences[m->sequence_count++] =
        (struct sequence){ m->rows[m->first_row].address, m->first_row,
                           m->row_count - m->first_row };
    start_sequence(m);
}

static uint64_t signed_varint(struct cursor *c)
{
    const uint8_t *start = c->at;
    const uint64_t value = cursor_varint(c);
    const size_t bits = 7 * (size_t)(c->at - start);
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static void run_extended(struct machine *m)
{
    const uint64_t size = cursor_varint(&m->program);
    const uint8_t *bytes = cursor_take(&m->program, size);
    if (!bytes || !size)
        return;
    struct cursor operand = cursor_over(bytes + 1, size - 1);
    if (*bytes == DW_LNE_end_sequence)
        end_sequence(m);
    else if (*bytes == DW_LNE_set_address)
        m->address = cursor_fixed(&operand, sizeof m->address);
}

static void run_standard(struct machine *m, unsigned opcode)
{
    const struct line_header *header = m->header;
    switch (opcode) {
    case DW_LNS_advance_pc:
        m->address += cursor_varint(&m->program) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        m->line += (uint32_t)signed_varint(&m->program);
        break;
    case DW_LNS_set_file:
        m->file = cursor_varint(&m->program);
        break;
    case DW_LNS_const_add_pc:
        m->address +=
            (UINT8_MAX - header->opcode_base) / header->line_range * header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        m->address += cursor_fixed(&m->program, 2);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
            cursor_varint(&m->program);
    }
}

static void step(struct machine *m)
{
    const struct line_header *header = m->header;
    const unsigned opcode = *m->program.at++;
    const bool special = opcode >= header->opcode_base;
    if (special) {
        const unsigned advance = opcode - header->opcode_base;
        m->address += advance / header->line_range * header->instruction_size;
        m->line += header->line_base + advance % header->line_range;
    }
    if (special || opcode == DW_LNS_copy)
        add_row(m, unit_file(m->unit, m->file));
    else if (opcode)
        run_standard(m, opcode);
    else
        run_extended(m);
}

void unit_rows(struct open_unit *unit, struct line_rows *rows)
{
    const struct line_header *header = header_of(unit);
    struct machine m = { .unit = unit, .header = header, .program = header->program };
    rows->count = 0;
    start_sequence(&m);
    while (m.program.at && cursor_left(&m.program)) /* a unit may have no table */
        step(&m);
    if (m.program.failed)
        unit_mark_damaged(unit);
    if (m.sequences)
        keep_sequences(unit->info->binary, rows, m.rows, m.sequences, m.sequence_count);
    free(m.sequences);
    free(m.rows);
}
