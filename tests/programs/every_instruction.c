/*
 * Runs itself one instruction at a time, and at each compares what the runtime's unwinder finds
 * with a list of the calls that have been made and not left. It loads a library, calls its `run`
 * and unloads it. It is compiled together with the unwinder.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "config.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/unwind.h"

enum { TRAP_FLAG = 0x100, LONGEST_CALL = 8, MOST_CALLS = 256 };

static struct unwinder unwinder;
static struct stack stack;
static struct call {
    uintptr_t place, return_address;
} calls[MOST_CALLS];
static size_t call_count, outer_frames;
static uintptr_t last_pc, last_sp;
static volatile bool is_done;
static volatile long steps, partial, shortened, wrong;

__asm__(".globl tview_code_start, tview_accounting_end, tview_code_end\n.pushsection .rodata\n"
        "tview_code_start:\ntview_accounting_end:\ntview_code_end:\n.popsection");

const char *linkage_libunwind(struct libunwind *unwind)
{
    return unwind_library_load(unwind, UNWIND_LIBRARY);
}

const struct link_map *linkage_link_maps(void)
{
    return _r_debug.r_map;
}

void *linkage_find_object(void)
{
    return dlsym(RTLD_DEFAULT, "_dl_find_object");
}

static void follow_calls(uintptr_t pc, uintptr_t sp)
{
    while (call_count && calls[call_count - 1].place < sp)
        call_count--;
    const uintptr_t top = *(const uintptr_t *)sp;
    if (sp + sizeof top == last_sp && top - last_pc <= LONGEST_CALL && top != pc)
        calls[call_count++] = (struct call){ sp, top };
    last_pc = pc;
    last_sp = sp;
}

static bool is_frame_of(uint64_t frame, const struct call *call)
{
    const struct module *module = module_numbered(frame_module(frame));
    return module && module->bias + frame_offset(frame) + 1 == call->return_address;
}

/* Of the innermost frames, of which the first is the instruction itself. */
static bool has_only_true_callers(size_t count)
{
    /* A throw that has left its frame says that its caller is at the handler already. */
    const bool is_entering_handler = arch_is_in_throw_jump((const uint8_t *)last_pc);
    size_t call = call_count;
    for (size_t frame = 1 + is_entering_handler; frame < count; frame++) {
        while (call && !is_frame_of(stack.frames[frame], &calls[call - 1]))
            call--;
        if (!call--)
            return false;
    }
    return true;
}

static void on_step(int signal, siginfo_t *details, void *context)
{
    (void)signal, (void)details;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_done ? *flags & ~TRAP_FLAG : *flags | TRAP_FLAG;
    uint64_t registers[ARCH_REGISTERS];
    arch_registers(registers, context);
    follow_calls(registers[ARCH_PC], registers[ARCH_SP]);
    unwind(&unwinder, registers, &stack);
    if (!steps++)
        outer_frames = stack.depth - 1;
    const bool is_partial = frame_module(stack.frames[stack.depth - 1]) == LOG_MARKER_MODULE;
    if (!has_only_true_callers(stack.depth - (is_partial ? 1 : outer_frames)))
        wrong++;
    else if (is_partial)
        partial++;
    else if (stack.depth != 1 + call_count + outer_frames)
        shortened++;
}

static void print_counts(void)
{
    is_done = true;
    printf("{\"steps\": %ld, \"partial\": %ld, \"shortened\": %ld, \"wrong\": %ld}\n", steps,
           partial, shortened, wrong);
}

int main(int argc, char **argv)
{
    modules_start();
    if (argc != 2 || frame_rules_start() || atexit(print_counts))
        return 1;
    unwinder.bounds = (struct readable){ (uintptr_t)argv - (1 << 20), (uintptr_t)argv };
    sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO }, 0);

    __asm__ volatile("int3" : : : "memory");
    void *library = dlopen(argv[1], RTLD_NOW);
    void (*run)(double) = library ? (void (*)(double))dlsym(library, "run") : NULL;
    if (!run)
        abort();
    run(0);
    dlclose(library);
    exit(0); /* the calls that are followed lie below this frame */
}
