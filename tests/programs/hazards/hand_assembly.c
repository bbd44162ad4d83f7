/*
 * Runs x86-64 assembly whose unwind data is missing or untrue, with registers that point at
 * nothing, at a guard page and at a frame that is its own caller.
 */
#include "hazard.h"

void without_rules(long count, uintptr_t junk);
void with_false_rules(long count, uintptr_t junk);
void without_stack(long count, uintptr_t junk);

__asm__(".text\n"
        "without_rules:\n"
        "    push %rbp; mov %rsi, %rbp; push %rsi\n"
        "1:  dec %rdi; jnz 1b\n"
        "    pop %rsi; pop %rbp; ret\n"
        "with_false_rules:\n"
        "    .cfi_startproc\n"
        "    push %rbp; mov %rsi, %rbp\n"
        "    .cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16\n"
        ".globl false_loop\n"
        "false_loop: dec %rdi; jnz false_loop\n"
        "    pop %rbp; ret\n"
        "    .cfi_endproc\n"
        "without_stack:\n"
        "    .cfi_startproc\n"
        "    xchg %rsi, %rsp\n"
        "1:  dec %rdi; jnz 1b\n"
        "    xchg %rsi, %rsp; ret\n"
        "    .cfi_endproc\n");

extern char false_loop[];

int main(void)
{
    uintptr_t cycle[2] = { (uintptr_t)cycle, (uintptr_t)false_loop + 1 };
    const uintptr_t edge = (uintptr_t)guarded_stack(4096);
    const uintptr_t junk[] = { 0, 7, edge - 12, edge - 64, (uintptr_t)cycle, -8UL, 1UL << 47 };
    for (int round = 0; cpu_seconds() < 0.2; round++) {
        without_rules(1000000, junk[round % COUNT(junk)]);
        with_false_rules(1000000, junk[round % COUNT(junk)]);
        without_stack(1000000, junk[round % COUNT(junk)]);
    }
    puts("done");
    return 0;
}
