/*
 * Scalar code uses vector instructions too: to copy, clear or negate a register. So those that only
 * move or mask data count just when they load or store it. The regular form of the mnemonics tells
 * the kinds apart, and keeps doing so for extensions that are yet to come.
 */
#include "struct/flow/x86_64_work.h"

#include <string.h>

#include "common/file.h"
#include "common/memory.h"

enum family { NO_WORK, INTEGER, SCALAR_MOVE, SCALAR_ARITHMETIC, VECTOR_MOVE, VECTOR_ARITHMETIC };

static uint8_t families[ZYDIS_MNEMONIC_MAX_VALUE + 1];

/* `words` ends with NULL. */
static bool has_any(const char *name, const char *const *words, bool at_start)
{
    for (; *words; words++)
        if (at_start ? strncmp(name, *words, strlen(*words)) == 0 : strstr(name, *words) != NULL)
            return true;
    return false;
}

static enum family family_of(const char *name)
{
    static const char *const idle[] = { "nop", "push", "pop", "prefetch", "pause", "zero", NULL };
    static const char *const one_element[] = { "movhp",     "movlp",      "movss",    "movsd",
                                               "movsh",     "movddup",    "pinsr",    "pextr",
                                               "broadcast", "pbroadcast", "insertps", "extractps",
                                               NULL };
    static const char *const moves[] = { "mov",   "and",   "or",      "shuf",   "pack",
                                         "unpck", "blend", "perm",    "insert", "extract",
                                         "align", "lddqu", "ternlog", NULL };
    static const char *const packed[] = { "ps2", "pd2", "ph2", "movdq", "movntdq", "lddqu",
                                          "128", "32x", "64x", "align", "aes",     NULL };
    static const char *const scalar[] = { "ss2", "sd2", "sh2", NULL };
    const bool is_x87 = *name == 'f';
    name += *name == 'v';
    if (has_any(name, idle, true) && strcmp(name, "popcnt") != 0)
        return NO_WORK;
    if (has_any(name, one_element, true) || strcmp(name, "movd") == 0 || strcmp(name, "movq") == 0)
        return SCALAR_MOVE;
    if ((*name == 'p' && strcmp(name, "pdep") != 0 && strcmp(name, "pext") != 0 &&
         strcmp(name, "popcnt") != 0) ||
        path_has_suffix(name, "ps") || path_has_suffix(name, "pd") || path_has_suffix(name, "ph") ||
        has_any(name, packed, false))
        return has_any(name, moves, false) ? VECTOR_MOVE : VECTOR_ARITHMETIC;
    if (is_x87 || path_has_suffix(name, "ss") || path_has_suffix(name, "sd") ||
        path_has_suffix(name, "sh") || has_any(name, scalar, false))
        return SCALAR_ARITHMETIC;
    return INTEGER;
}

void x86_64_work_start(void)
{
    for (size_t i = 0; i < LENGTH(families); i++)
        families[i] = family_of(ZydisMnemonicGetString((ZydisMnemonic)i));
}

/* Constants and what is spilled to the stack are not the loop's data. */
static bool touches_data(const ZydisDecodedInstruction *d)
{
    enum { IN_REGISTER = 3, STACK_POINTER = 4, BY_RIP = 5 };
    if (!(d->attributes & ZYDIS_ATTRIB_HAS_MODRM) || d->raw.modrm.mod == IN_REGISTER ||
        d->mnemonic == ZYDIS_MNEMONIC_LEA || (d->raw.modrm.mod == 0 && d->raw.modrm.rm == BY_RIP))
        return false;
    if (d->raw.modrm.rm != STACK_POINTER || d->raw.sib.base != STACK_POINTER ||
        d->raw.sib.index != STACK_POINTER)
        return true;
    /* The same numbers, extended, mean r12. */
    if (d->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
        return d->raw.vex.size == 3 && !(d->raw.vex.B && d->raw.vex.X);
    if (d->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return !(d->raw.evex.B && d->raw.evex.X);
    return d->raw.rex.B || d->raw.rex.X;
}

static enum work width_of(const ZydisDecodedInstruction *d)
{
    if (d->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
        return d->raw.vex.L ? WORK_256 : WORK_128;
    if (d->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return WORK_128;
    const bool sets_rounding = d->raw.evex.b && d->raw.modrm.mod == 3;
    return d->raw.evex.L2 || sets_rounding ? WORK_512 : d->raw.evex.L ? WORK_256 : WORK_128;
}

static enum work work_of(const ZydisDecodedInstruction *d, enum family family)
{
    switch (family) {
    case INTEGER:
        return touches_data(d) ? WORK_SCALAR : WORK_INTEGER;
    case SCALAR_MOVE:
        return touches_data(d) ? WORK_ELEMENT : WORK_NONE;
    case SCALAR_ARITHMETIC:
        return WORK_SCALAR;
    case VECTOR_MOVE:
        return touches_data(d) ? width_of(d) : WORK_NONE;
    case VECTOR_ARITHMETIC:
        return width_of(d);
    default:
        return WORK_NONE;
    }
}

void x86_64_work(const ZydisDecodedInstruction *d, struct instruction *instruction)
{
    const enum family family = d->mnemonic < LENGTH(families) ? families[d->mnemonic] : INTEGER;
    instruction->work = work_of(d, family);
    instruction->computes = family == SCALAR_ARITHMETIC || family == VECTOR_ARITHMETIC;
}
