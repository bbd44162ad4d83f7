/*
 * Machine code, reduced to what shapes control flow. To support another architecture, write a file
 * like x86_64.c and list its table in code.c.
 */
#ifndef STRUCT_FLOW_CODE_H
#define STRUCT_FLOW_CODE_H

#include "struct/elf/binary.h"

#define NO_INSTRUCTION UINT32_MAX

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_PADDING,
    INSTRUCTION_ADDRESS,   /* puts the address `target` in the register `destination` */
    INSTRUCTION_CALL,      /* `target` is 0 if it is computed */
    INSTRUCTION_CALL_SLOT, /* calls what the word at `target` points to */
    INSTRUCTION_BRANCH,    /* goes to `target` or on */
    /* None of the rest goes on to the next instruction. */
    INSTRUCTION_JUMP,
    INSTRUCTION_JUMP_SLOT,
    INSTRUCTION_JUMP_COMPUTED,
    INSTRUCTION_RETURN,
    INSTRUCTION_TRAP,
};

/* What an instruction computes on, loads or stores. */
enum work {
    WORK_NONE,    /* it copies registers, or the like */
    WORK_INTEGER, /* integers in registers or on the stack */
    WORK_SCALAR,  /* one number in memory, or one floating-point number */
    WORK_ELEMENT, /* one number, between memory and a vector register */
    WORK_128,     /* a vector of so many bits */
    WORK_256,
    WORK_512,
    WORK_KINDS,
};

struct instruction {
    uint64_t address, target; /* a plain one may have a constant that it loads as its target */
    uint8_t size, kind, destination, work;
    bool computes; /* its work is floating-point or vector arithmetic, not a load or a store */
};

/* The instructions of one function, in order of address. */
struct code {
    const struct binary *binary;
    struct instruction *instructions;
    size_t count, capacity;
};

struct jump_table {
    uint64_t address;
    bool relative;  /* 32-bit offsets from `address`, instead of 64-bit addresses */
    uint64_t limit; /* it has no more entries than this */
};

struct architecture {
    uint16_t machine; /* EM_NONE for the stand-in, to which all bytes are plain instructions */
    /*
     * Decodes the start of `bytes`, which are not empty. What cannot be decoded comes back as a
     * short plain instruction, so that the caller always gets on.
     */
    struct instruction (*decode)(struct cursor bytes, uint64_t address);
    /* The size of the call to a known address or slot that `bytes` seem to end with, or 0. */
    unsigned (*last_call)(struct cursor bytes);
    /* Finds the table that the computed jump `code->instructions[jump]` goes through. */
    bool (*find_table)(const struct code *code, size_t jump, struct jump_table *table);
};

extern const struct architecture architecture_x86_64;

/* Never NULL. */
const struct architecture *architecture_of(const struct binary *binary);

/* Steps through the instructions of a range. */
struct sweep {
    const struct architecture *architecture;
    struct cursor bytes;
    uint64_t address;
};

struct sweep sweep_over(const struct binary *binary, struct range range);
bool sweep_next(struct sweep *sweep, struct instruction *instruction);

/* Appends the instructions of `range`, which lies after those that are there. */
void code_add(struct code *code, struct range range);
/* The instruction that holds `address`, or NO_INSTRUCTION. */
uint32_t code_find(const struct code *code, uint64_t address);
/* The first instruction at or after `address`, or the count. */
size_t code_from(const struct code *code, uint64_t address);
/* Reads an entry. False unless it points to the start or the end of one of the instructions. */
bool code_table_entry(const struct code *code, const struct jump_table *table, uint64_t index,
                      uint64_t *target);

static inline bool instruction_goes_on(const struct instruction *instruction)
{
    return instruction->kind < INSTRUCTION_JUMP;
}

static inline bool instruction_calls(const struct instruction *instruction)
{
    return instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_CALL_SLOT;
}

/* Does it go, or may it go, straight to `target`? */
static inline bool instruction_jumps(const struct instruction *instruction)
{
    return instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_BRANCH;
}

#endif
