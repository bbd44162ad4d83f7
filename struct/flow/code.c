#include "struct/flow/code.h"

#include "common/memory.h"

static struct instruction decode_nothing(struct cursor bytes, uint64_t address)
{
    (void)bytes;
    return (struct instruction){ .address = address, .size = 1 };
}

static unsigned no_call(struct cursor bytes)
{
    (void)bytes;
    return 0;
}

const struct architecture *architecture_of(const struct binary *binary)
{
    static const struct architecture *const known[] = { &architecture_x86_64 };
    static const struct architecture stand_in = { .machine = EM_NONE,
                                                  .decode = decode_nothing,
                                                  .last_call = no_call };
    for (size_t i = 0; i < LENGTH(known); i++)
        if (known[i]->machine == binary->header.e_machine)
            return known[i];
    return &stand_in;
}

struct sweep sweep_over(const struct binary *binary, struct range range)
{
    struct cursor bytes = binary_at(binary, range.start);
    if (range.end - range.start < cursor_left(&bytes))
        bytes.end = bytes.at + (range.end - range.start);
    return (struct sweep){ architecture_of(binary), bytes, range.start };
}

bool sweep_next(struct sweep *sweep, struct instruction *instruction)
{
    if (!cursor_left(&sweep->bytes))
        return false;
    *instruction = sweep->architecture->decode(sweep->bytes, sweep->address);
    cursor_take(&sweep->bytes, instruction->size);
    sweep->address += instruction->size;
    return true;
}

void code_add(struct code *code, struct range range)
{
    struct sweep sweep = sweep_over(code->binary, range);
    for (struct instruction next; sweep_next(&sweep, &next);) {
        if (code->count == code->capacity)
            code->instructions =
                memory_grow(code->instructions, &code->capacity, code->count + 256, sizeof next);
        code->instructions[code->count++] = next;
    }
}

uint32_t code_find(const struct code *code, uint64_t address)
{
    const struct instruction *all = code->instructions;
    const size_t n = count_up_to(all, code->count, sizeof *all, address);
    return n && address - all[n - 1].address < all[n - 1].size ? (uint32_t)n - 1 : NO_INSTRUCTION;
}

size_t code_from(const struct code *code, uint64_t address)
{
    const struct instruction *all = code->instructions;
    return address ? count_up_to(all, code->count, sizeof *all, address - 1) : 0;
}

bool code_table_entry(const struct code *code, const struct jump_table *table, uint64_t index,
                      uint64_t *target)
{
    const unsigned size = table->relative ? 4 : 8;
    struct cursor entry = binary_at(code->binary, table->address + index * size);
    *target = cursor_fixed(&entry, size);
    if (table->relative)
        *target = table->address + (uint64_t)(int32_t)*target;
    const struct instruction *all = code->instructions;
    const size_t n = count_up_to(all, code->count, sizeof *all, *target);
    /* A case that cannot happen may be given the end of the function. */
    return !entry.failed && n &&
           (*target == all[n - 1].address || *target == all[n - 1].address + all[n - 1].size);
}
