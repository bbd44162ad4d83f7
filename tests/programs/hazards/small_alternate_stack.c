/*
 * Catches its own faults, a stack overflow among them, on an alternate stack with room for one
 * signal frame, and computes there; a sample must not nest on it. Link it with -z now.
 */
#include "hazard.h"

#include <setjmp.h>
#include <sys/auxv.h>

static sigjmp_buf recovery;
static volatile int faults;

static void on_fault(int number)
{
    stack_t now;
    REQUIRE(number == SIGSEGV && sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK);
    compute(0.01);
    faults++;
    siglongjmp(recovery, 1);
}

NOINLINE static int overflow(int depth)
{
    volatile char frame[1024];
    frame[0] = 1;
    return depth ? overflow(depth - 1) + frame[0] : 0;
}

static void *fault_repeatedly(void *overflows)
{
    const size_t frame = getauxval(AT_MINSIGSTKSZ), size = (frame ? frame : 4096) + 1024;
    const stack_t own = { .ss_sp = guarded_stack(size), .ss_size = size };
    volatile char *forbidden = (char *)own.ss_sp - 1;
    stack_t seen;
    REQUIRE(sigaltstack(&own, &seen) == 0 && seen.ss_flags == SS_DISABLE);
    for (volatile int round = 0; round < 10; round++)
        if (!sigsetjmp(recovery, 1))
            sink = overflows ? overflow(1000) : *forbidden;
    REQUIRE(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, &seen) == 0);
    REQUIRE(seen.ss_sp == own.ss_sp && seen.ss_size == size && seen.ss_flags == 0);
    compute(0.01);
    return NULL;
}

int main(void)
{
    pthread_attr_t small;
    pthread_t thread;
    handle(SIGSEGV, on_fault, SA_ONSTACK);
    fault_repeatedly(NULL);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 * 1024);
    REQUIRE(pthread_create(&thread, &small, fault_repeatedly, "overflows") == 0);
    finish(thread);
    printf("faults %d\n", faults);
    return 0;
}
