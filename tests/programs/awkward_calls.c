/* A library whose code resembles that of the compiler's start files, or of a throw. */
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

void run(double seconds);
void give_up(void);
int follow(void);
void apply(long number, const void *pointer, void (*function)(void));

static volatile int sink;

NOINLINE __attribute__((noreturn)) static void leave(void)
{
    exit(0);
}

/* Its call is followed by the next function. */
NOINLINE void give_up(void)
{
    leave();
}

int follow(void)
{
    return 1;
}

/* The last byte of its call can be the first of another kind of call. */
NOINLINE void apply(long number, const void *pointer, void (*function)(void))
{
    (void)number, (void)pointer;
    function();
}

NOINLINE static void count(void)
{
    sink++;
}

NOINLINE __attribute__((no_caller_saved_registers, target("general-regs-only"))) static void
save_all(void)
{
    __asm__ volatile("" : : : "rax", "rdx");
}

void run(double seconds)
{
    (void)seconds;
    apply(0, NULL, count);
    save_all();
    give_up();
}
