/* All that the runtime knows about the processor. A port adds a branch here. */
#ifndef MEASURE_RUNTIME_ARCH_H
#define MEASURE_RUNTIME_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#if defined(__x86_64__)

/* Registers are numbered as libunwind numbers them. */
enum {
    ARCH_REGISTERS = 17,
    ARCH_FP = 6,
    ARCH_SP = 7,
    ARCH_PC = 16,
    ARCH_RED_ZONE = 128,  /* bytes below the stack pointer that a signal leaves intact */
    ARCH_CALL_PUSHES = 8, /* bytes: the return address */
    ARCH_RESTORED = 7,
    ARCH_SYSCALL_SIZE = 2,
    ARCH_SIGNAL_RETURN_SIZE = 9,
    ARCH_CALL_SIZE = 5,
    ARCH_THROW_END_SIZE = 43,
    ARCH_THROW_JUMP_SIZE = 6,
    ARCH_LONGEST_START = 8, /* of arch_start_instructions */
};

/* What a caller gets back: the return address, the frame pointer, other callee-saved registers. */
static const uint8_t arch_restored[ARCH_RESTORED] = { ARCH_PC, ARCH_FP, 3, 12, 13, 14, 15 };

/* Where a handler finds its exception. Few functions but a throw save both. */
static const uint8_t arch_exception_registers[] = { 0, 1 };

static inline void arch_registers(uint64_t registers[ARCH_REGISTERS], const ucontext_t *context)
{
    static const uint8_t places[ARCH_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
                                                    REG_RDI, REG_RBP, REG_RSP, REG_R8,  REG_R9,
                                                    REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
                                                    REG_R15, REG_RIP };
    for (int i = 0; i < ARCH_REGISTERS; i++)
        registers[i] = (uint64_t)context->uc_mcontext.gregs[places[i]];
}

static inline uintptr_t arch_instruction(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The registers of the calling function, as far as unwinding needs them. */
static inline __attribute__((always_inline)) void
arch_capture(uint64_t registers[ARCH_REGISTERS]) /* NOLINT(readability-non-const-parameter) */
{
    __asm__ volatile("mov %%rbx, 24(%0)\n mov %%rbp, 48(%0)\n mov %%rsp, 56(%0)\n"
                     "mov %%r12, 96(%0)\n mov %%r13, 104(%0)\n mov %%r14, 112(%0)\n"
                     "mov %%r15, 120(%0)\n lea 0(%%rip), %%rax\n mov %%rax, 128(%0)"
                     :
                     : "D"(registers)
                     : "rax", "memory");
}

/* Calls `function(argument)` on the stack that ends at `top`, which is aligned to 16. */
static inline void arch_call_on_stack(void (*function)(void *), void *argument, void *top)
{
    __asm__ volatile("mov %%rsp, %%rbx\n mov %2, %%rsp\n call *%1\n mov %%rbx, %%rsp"
                     : "+D"(argument), "+a"(function), "+d"(top)
                     :
                     : "rbx", "rcx", "rsi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

/* Assembly for a function that only jumps to where a pointer says, with every register intact. */
#define ARCH_JUMP_STUB(name, pointer)                                                              \
    ".pushsection .text\n .globl " name "\n .type " name ", @function\n" name ":\n"                \
    ".cfi_startproc\n endbr64\n jmp *" pointer "(%rip)\n .cfi_endproc\n"                           \
    ".size " name ", . - " name "\n .popsection"

/* A counter that runs evenly and alike on all cores, if the kernel's clock source has this name. */
#define ARCH_CYCLE_SOURCE "tsc"
static inline uint64_t arch_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

enum { ARCH_ARGUMENT_REGISTERS = 6 };

/* What a numbered stub was called with, where it lies on the stack. */
struct arch_entry {
    long in_registers[ARCH_ARGUMENT_REGISTERS];
    uintptr_t frame_pointer, return_address;
    long on_stack[];
};

#define ARCH_FUNCTION(name, code)                                                                  \
    ".globl " name "\n .type " name ", @function\n" name ":\n endbr64\n" code ".size " name        \
    ", . - " name "\n"

/* Assembly for functions of integers that all call `target(NUMBER, struct arch_entry *)`, from 0
 * on. */
#define ARCH_NUMBERED_STUBS(target, stubs)                                                         \
    ".pushsection .text\n .set .Lstub_number, 0\n .cfi_startproc\n" stubs                          \
    ".Lstub_common:\n sub $56, %rsp\n .cfi_adjust_cfa_offset 56\n"                                 \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov %rdx, 16(%rsp)\n mov %rcx, 24(%rsp)\n"             \
    "mov %r8, 32(%rsp)\n mov %r9, 40(%rsp)\n mov %rbp, 48(%rsp)\n"                                 \
    "mov %r11d, %edi\n mov %rsp, %rsi\n call " target "\n"                                         \
    "add $56, %rsp\n .cfi_adjust_cfa_offset -56\n ret\n .cfi_endproc\n .popsection"
#define ARCH_NUMBERED_STUB(name)                                                                   \
    ARCH_FUNCTION(name, "mov $.Lstub_number, %r11d\n jmp .Lstub_common\n")                         \
    ".set .Lstub_number, .Lstub_number + 1\n"

/* That of the calling function's own call, but for the registers. It must not be inlined. */
#define ARCH_OWN_ENTRY()                                                                           \
    ((const struct arch_entry *)((const char *)__builtin_frame_address(0) -                        \
                                 offsetof(struct arch_entry, frame_pointer)))

/*
 * Assembly for `count` functions of one integer, ARCH_SLOT_SIZE bytes apart from `name` on. Each
 * jumps to `target(integer, its number)`.
 */
enum { ARCH_SLOT_SIZE = 16 };
#define ARCH_SLOTS(name, count, target)                                                            \
    ".pushsection .text\n .set .Lslot, 0\n .balign 16\n .globl " name "\n .hidden " name "\n" name \
    ":\n .cfi_startproc\n"                                                                         \
    ".rept " count "\n endbr64\n mov $.Lslot, %esi\n jmp " target                                  \
    "\n .balign 16\n .set .Lslot, .Lslot + 1\n .endr\n .cfi_endproc\n .popsection"

/* Assembly for a function of integers, perhaps variadic, that jumps to what `chooser` returns for
 * them. */
#define ARCH_CHOOSING_STUB(name, chooser)                                                          \
    ".pushsection .text\n .cfi_startproc\n" ARCH_FUNCTION(                                         \
        name,                                                                                      \
        "sub $56, %rsp\n .cfi_adjust_cfa_offset 56\n mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n"       \
        "mov %rdx, 16(%rsp)\n mov %rcx, 24(%rsp)\n mov %r8, 32(%rsp)\n mov %r9, 40(%rsp)\n"        \
        "mov %rax, 48(%rsp)\n call " chooser "\n mov %rax, %r11\n mov (%rsp), %rdi\n"              \
        "mov 8(%rsp), %rsi\n mov 16(%rsp), %rdx\n mov 24(%rsp), %rcx\n mov 32(%rsp), %r8\n"        \
        "mov 40(%rsp), %r9\n mov 48(%rsp), %rax\n"                                                 \
        "add $56, %rsp\n .cfi_adjust_cfa_offset -56\n jmp *%r11\n") ".cfi_endproc\n .popsection"

#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"

static inline bool arch_is_syscall(const uint8_t code[ARCH_SYSCALL_SIZE])
{
    return code[0] == 0x0f && code[1] == 0x05;
}

/* Whether a signal handler returns to `code`, so that the next frame was interrupted. */
static inline bool arch_is_signal_return(const uint8_t code[ARCH_SIGNAL_RETURN_SIZE])
{
    return memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", ARCH_SIGNAL_RETURN_SIZE) == 0;
}

/* How a throw enters a handler: mov %rcx, %rsp; pop %rcx; jmp *%rcx */
#define ARCH_THROW_JUMP "\x48\x89\xcc\x59\xff\xe1"

static inline bool arch_is_in_throw_jump(const uint8_t code[ARCH_THROW_JUMP_SIZE])
{
    static const char jump[] = ARCH_THROW_JUMP;
    return !memcmp(code, jump, 6) || !memcmp(code, jump + 3, 3) || !memcmp(code, jump + 4, 2);
}

/*
 * The stack pointer that a handler is about to get, if `code` is the end of a throw. Else 0. There
 * %rcx holds a distance, and then the place from which the handler's address will be popped.
 */
static inline uintptr_t arch_handler_sp(const uint8_t code[ARCH_THROW_END_SIZE],
                                        const uint64_t registers[ARCH_REGISTERS])
{
    if (!memmem(code, ARCH_THROW_END_SIZE, ARCH_THROW_JUMP, ARCH_THROW_JUMP_SIZE))
        return 0;
    const bool is_distance = memmem(code, ARCH_THROW_END_SIZE, "\x48\x8d\x4c\x0d\x08", 5);
    return registers[2] + 8 + (is_distance ? registers[ARCH_FP] + 8 : 0);
}

/* What the compiler's start files for position-independent code are made of. */
static const struct arch_opcode {
    const char *start;
    uint8_t size;
    enum {
        ARCH_LEAVES_STACK,
        ARCH_SETS_FLAG,
        ARCH_CALLS,
        ARCH_JUMPS,
        ARCH_PUSHES,
        ARCH_POPS,
        ARCH_POPS_FP,
        ARCH_RETURNS
    } effect;
} arch_start_instructions[] = {
    { "\xc3", 1, ARCH_RETURNS },
    { "\x55", 1, ARCH_PUSHES },             /* push %rbp */
    { "\x5d", 1, ARCH_POPS_FP },            /* pop %rbp */
    { "\x48\x83\xec\x08", 4, ARCH_PUSHES }, /* sub $8, %rsp */
    { "\x48\x83\xc4\x08", 4, ARCH_POPS },   /* add $8, %rsp */
    { "\x74", 2, ARCH_JUMPS },
    { "\x75", 2, ARCH_JUMPS },
    { "\xeb", 2, ARCH_JUMPS },
    { "\xe9", 5, ARCH_JUMPS },
    { "\xe8", 5, ARCH_CALLS },
    { "\xf3\x0f\x1e\xfa", 4, ARCH_LEAVES_STACK }, /* endbr64 */
    { "\x48\x89\xe5", 3, ARCH_LEAVES_STACK },     /* mov %rsp, %rbp */
    /* Operands relative to %rip. */
    { "\x48\x8b\x05", 7, ARCH_LEAVES_STACK },
    { "\x48\x8b\x3d", 7, ARCH_LEAVES_STACK },
    { "\x48\x8d\x05", 7, ARCH_LEAVES_STACK },
    { "\x48\x8d\x35", 7, ARCH_LEAVES_STACK },
    { "\x48\x8d\x3d", 7, ARCH_LEAVES_STACK },
    { "\x48\x83\x3d", 8, ARCH_LEAVES_STACK },
    { "\x80\x3d", 7, ARCH_LEAVES_STACK },
    { "\xc6\x05", 7, ARCH_SETS_FLAG },
    /* Arithmetic in %rax, %rsi and %rdi. */
    { "\x48\x85\xc0", 3, ARCH_LEAVES_STACK },
    { "\x48\x39\xf8", 3, ARCH_LEAVES_STACK },
    { "\x48\x29\xfe", 3, ARCH_LEAVES_STACK },
    { "\x48\x89\xf0", 3, ARCH_LEAVES_STACK },
    { "\x48\x01\xc6", 3, ARCH_LEAVES_STACK },
    { "\x48\xd1\xfe", 3, ARCH_LEAVES_STACK },
    { "\x48\xc1\xee", 4, ARCH_LEAVES_STACK },
    { "\x48\xc1\xf8", 4, ARCH_LEAVES_STACK },
    { NULL, 0, ARCH_LEAVES_STACK },
};

/* From the end of one of those that jump. */
static inline intptr_t arch_jump_distance(const uint8_t *code, size_t size)
{
    int32_t far;
    memcpy(&far, code + 1, sizeof far);
    return size > sizeof far ? far : (int8_t)code[1];
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#else
#error "measure has not been ported to this architecture"
#endif

#endif
