#include "measure/runtime/start_files.h"

#include "measure/runtime/system.h"

enum { MOST_INSTRUCTIONS = 16, WORD = sizeof(uint64_t) };

static const struct arch_opcode *decode(uintptr_t address, uint8_t code[ARCH_LONGEST_START])
{
    if (!system_read(code, address, ARCH_LONGEST_START))
        return NULL;
    for (const struct arch_opcode *known = arch_start_instructions; known->size; known++)
        if (memcmp(code, known->start, strlen(known->start)) == 0)
            return known;
    return NULL;
}

/*
 * Every branch is taken, which is the shortest way. A call elsewhere may never return, so only the
 * destructor's are passed, which it follows by setting a flag.
 */
static bool follow_to_return(uintptr_t address, struct frame_rule *rule)
{
    bool is_after_call = false;
    int popped = 0, frame_pointer = -1; /* in words above the stack pointer */
    for (int count = 0; count < MOST_INSTRUCTIONS; count++) {
        uint8_t code[ARCH_LONGEST_START];
        const struct arch_opcode *instruction = decode(address, code);
        if (!instruction || (is_after_call && instruction->effect != ARCH_CALLS &&
                             instruction->effect != ARCH_SETS_FLAG))
            return false;
        is_after_call = instruction->effect == ARCH_CALLS;
        address += instruction->size;
        switch (instruction->effect) {
        case ARCH_LEAVES_STACK:
        case ARCH_SETS_FLAG:
        case ARCH_CALLS:
            break;
        case ARCH_JUMPS:
            address += (uintptr_t)arch_jump_distance(code, instruction->size);
            break;
        case ARCH_PUSHES:
            popped--;
            break;
        case ARCH_POPS:
            popped++;
            break;
        case ARCH_POPS_FP:
            frame_pointer = popped++;
            break;
        case ARCH_RETURNS:
            rule->base = ARCH_SP;
            rule->offset = popped * WORD + ARCH_CALL_PUSHES;
            rule->saved[0] = -1;
            rule->saved[1] = (int8_t)(frame_pointer < 0 ? 0 : frame_pointer - popped - 1);
            rule->saved_bits = frame_pointer < 0 ? 1 : 3;
            return popped >= 0;
        }
    }
    return false;
}

bool start_files_find_rule(struct frame_rule *rule)
{
    /* A caller's address is the last byte of its call. */
    const uintptr_t call = rule->address + 1 - ARCH_CALL_SIZE;
    uint8_t code[ARCH_LONGEST_START];
    const struct arch_opcode *before = decode(call, code);
    return follow_to_return(rule->address, rule) ||
           (before && before->effect == ARCH_CALLS && follow_to_return(call, rule));
}
