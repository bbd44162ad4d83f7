/*
 * Switches between small stacks of its own, by swapcontext or by hand, resumes them on other
 * threads and unmaps them; a profiler must treat a foreign stack as normal.
 */
#include "hazard.h"

#include <ucontext.h>

enum { FIBERS = 8, STACK_SIZE = 4096, SAVED_REGISTERS = 6 };

static struct fiber {
    ucontext_t context;
    void *sp;
    char *stack;
    long turns;
} fibers[FIBERS], scheduler, *current;

static bool by_hand;

void switch_stack(void **save, void *resume);

__asm__(".text\n"
        "switch_stack:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n");

static void transfer(struct fiber *from, struct fiber *to)
{
    current = to;
    if (by_hand)
        switch_stack(&from->sp, to->sp);
    else
        swapcontext(&from->context, &to->context);
}

static void run_fiber(void)
{
    for (struct fiber *self = current;; self->turns++) {
        steps(by_hand ? 50 : 500);
        transfer(self, &scheduler);
    }
}

static void create(struct fiber *fiber)
{
    fiber->stack = guarded_stack(STACK_SIZE);
    fiber->turns = 0;
    if (by_hand) {
        void **top = (void **)(fiber->stack + STACK_SIZE);
        top[-2] = (void *)run_fiber;
        fiber->sp = top - 2 - SAVED_REGISTERS;
        return;
    }
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){ .ss_sp = fiber->stack, .ss_size = STACK_SIZE };
    makecontext(&fiber->context, run_fiber, 0);
}

static void *schedule(void *rounds)
{
    for (; cpu_seconds() < 0.02; *(long *)rounds += 100)
        for (int turn = 0; turn < 100 * FIBERS; turn++)
            transfer(&scheduler, &fibers[turn % FIBERS]);
    return NULL;
}

int main(int argc, char **argv)
{
    by_hand = argc > 1 && is(argv[1], "by-hand");
    for (int generation = 0; generation < 5; generation++) {
        long rounds = 0;
        for (int i = 0; i < FIBERS; i++)
            create(&fibers[i]);
        finish(start(schedule, &rounds));
        finish(start(schedule, &rounds));
        for (int i = 0; i < FIBERS; i++)
            REQUIRE(fibers[i].turns == rounds - 1 && munmap(fibers[i].stack, STACK_SIZE) == 0);
    }
    puts("every fiber had every turn");
    return 0;
}
