/*
 * x86-64, through Zydis. Every instruction is decoded in minimal mode, which gives only its raw
 * fields; operands are decoded just for the few instructions before a computed jump.
 */
#include <Zydis/Zydis.h>
#include <pthread.h>

#include "struct/flow/code.h"
#include "struct/flow/x86_64_work.h"

enum { LOOK_BACK = 24 }; /* instructions between a jump and what prepares it */

static ZydisDecoder quick, thorough;

static void start_decoders(void)
{
    ZydisDecoderInit(&thorough, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    x86_64_work_start();
    quick = thorough;
    ZydisDecoderEnableMode(&quick, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
}

static const ZydisDecoder *decoder(const ZydisDecoder *which)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_decoders);
    return which;
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *d, bool direct, bool by_rip)
{
    switch (d->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
        return INSTRUCTION_PADDING;
    case ZYDIS_MNEMONIC_LEA:
        return by_rip ? INSTRUCTION_ADDRESS : INSTRUCTION_PLAIN;
    case ZYDIS_MNEMONIC_CALL:
        return by_rip ? INSTRUCTION_CALL_SLOT : INSTRUCTION_CALL;
    case ZYDIS_MNEMONIC_JMP:
        if (direct)
            return INSTRUCTION_JUMP;
        return by_rip ? INSTRUCTION_JUMP_SLOT : INSTRUCTION_JUMP_COMPUTED;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRETQ:
        return INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return INSTRUCTION_TRAP;
    default:
        return direct ? INSTRUCTION_BRANCH : INSTRUCTION_PLAIN;
    }
}

static struct instruction decode(struct cursor bytes, uint64_t address)
{
    struct instruction result = { .address = address, .size = 1 };
    ZydisDecodedInstruction d;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(decoder(&quick), NULL, bytes.at,
                                                  cursor_left(&bytes), &d)))
        return result;
    const bool direct = d.raw.imm[0].is_relative;
    const bool by_rip =
        d.attributes & ZYDIS_ATTRIB_HAS_MODRM && d.raw.modrm.mod == 0 && d.raw.modrm.rm == 5;
    result.size = d.length;
    result.kind = kind_of(&d, direct, by_rip);
    x86_64_work(&d, &result);
    result.destination = (uint8_t)(d.raw.rex.R << 3 | d.raw.modrm.reg);
    if (direct || by_rip)
        result.target =
            address + d.length + (uint64_t)(direct ? d.raw.imm[0].value.s : d.raw.disp.value);
    else if (d.mnemonic == ZYDIS_MNEMONIC_MOV)
        result.target = d.raw.imm[0].value.u;
    return result;
}

static unsigned last_call(struct cursor bytes)
{
    if (cursor_left(&bytes) >= 5 && bytes.end[-5] == 0xe8)
        return 5;
    return cursor_left(&bytes) >= 6 && bytes.end[-6] == 0xff && bytes.end[-5] == 0x15 ? 6 : 0;
}

struct detail {
    ZydisDecodedInstruction d;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_detail(const struct code *code, size_t index, struct detail *detail)
{
    const struct cursor bytes = binary_at(code->binary, code->instructions[index].address);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder(&thorough), bytes.at, cursor_left(&bytes),
                                               &detail->d, detail->operands));
}

static bool writes(const struct detail *detail, ZydisRegister reg)
{
    for (unsigned i = 0; i < detail->d.operand_count; i++) {
        const ZydisDecodedOperand *operand = &detail->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) == reg)
            return true;
    }
    return false;
}

/* Moves `*index` back to what last wrote `reg`, if that is close by and runs into it. */
static bool find_writer(const struct code *code, size_t *index, ZydisRegister reg,
                        struct detail *writer)
{
    for (size_t i = *index; i-- && *index - i <= LOOK_BACK;) {
        if (!instruction_goes_on(&code->instructions[i]) || !decode_detail(code, i, writer))
            return false;
        if (writes(writer, reg)) {
            *index = i;
            return true;
        }
    }
    return false;
}

/*
 * Finds the table whose address is in `reg` at `index`. In a loop it is loaded once, ahead of the
 * loop: take the nearest load that fits before `index`, or else the last one after it.
 */
static bool table_in_register(const struct code *code, size_t index, ZydisRegister reg,
                              struct jump_table *table)
{
    for (size_t back = 1; back < code->count; back++) {
        const struct instruction *load =
            &code->instructions[back <= index ? index - back : index + code->count - back];
        uint64_t first;
        if (load->kind != INSTRUCTION_ADDRESS ||
            load->destination != (uint8_t)ZydisRegisterGetId(reg))
            continue;
        table->address = load->target;
        if (code_table_entry(code, table, 0, &first))
            return true;
    }
    return false;
}

/* TABLE(,INDEX,8), or (BASE,INDEX,8) */
static bool absolute_table(const struct code *code, size_t index, const ZydisDecodedOperand *source,
                           struct jump_table *table)
{
    if (source->type != ZYDIS_OPERAND_TYPE_MEMORY || source->mem.scale != 8)
        return false;
    table->address = (uint64_t)source->mem.disp.value;
    uint64_t first;
    return source->mem.base == ZYDIS_REGISTER_NONE
               ? code_table_entry(code, table, 0, &first)
               : table_in_register(code, index, source->mem.base, table);
}

/* The sum of `a` and `b`: one is the table, and the other an entry just read from it. */
static bool relative_table(const struct code *code, size_t index, ZydisRegister a, ZydisRegister b,
                           struct jump_table *table)
{
    struct detail writer;
    size_t at = index;
    const bool b_is_entry =
        find_writer(code, &at, b, &writer) && writer.d.mnemonic == ZYDIS_MNEMONIC_MOVSXD;
    table->relative = true;
    return table_in_register(code, index, b_is_entry ? a : b, table);
}

/* The bound that `cmp $LAST, INDEX; ja DEFAULT` just before the jump puts on its table. */
static uint64_t table_limit(const struct code *code, size_t jump)
{
    bool guarded = false;
    struct detail detail;
    for (size_t i = jump; i-- && jump - i <= LOOK_BACK;) {
        const struct instruction *instruction = &code->instructions[i];
        if (!instruction_goes_on(instruction) || instruction_calls(instruction) ||
            !decode_detail(code, i, &detail))
            break;
        if (instruction->kind == INSTRUCTION_BRANCH) {
            if (guarded || detail.d.mnemonic != ZYDIS_MNEMONIC_JNBE)
                break;
            guarded = true;
        } else if (guarded && detail.d.cpu_flags && detail.d.cpu_flags->modified) {
            const ZydisDecodedOperand *last = &detail.operands[1];
            const bool compares =
                detail.d.mnemonic == ZYDIS_MNEMONIC_CMP || detail.d.mnemonic == ZYDIS_MNEMONIC_SUB;
            const bool known =
                compares && last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && last->imm.value.s >= 0;
            return known ? last->imm.value.u + 1 : UINT64_MAX;
        }
    }
    return UINT64_MAX;
}

static bool find_table(const struct code *code, size_t jump, struct jump_table *table)
{
    struct detail detail;
    if (!decode_detail(code, jump, &detail))
        return false;
    *table = (struct jump_table){ .limit = table_limit(code, jump) };
    const ZydisDecodedOperand *first = &detail.operands[0], *second = &detail.operands[1];
    if (first->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return absolute_table(code, jump, first, table);
    size_t at = jump;
    if (!find_writer(code, &at, first->reg.value, &detail))
        return false;
    switch (detail.d.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return absolute_table(code, at, second, table);
    case ZYDIS_MNEMONIC_ADD:
        return second->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               relative_table(code, at, first->reg.value, second->reg.value, table);
    case ZYDIS_MNEMONIC_LEA:
        return second->mem.scale == 1 &&
               relative_table(code, at, second->mem.index, second->mem.base, table);
    default:
        return false;
    }
}

const struct architecture architecture_x86_64 = {
    .machine = EM_X86_64,
    .decode = decode,
    .last_call = last_call,
    .find_table = find_table,
};
