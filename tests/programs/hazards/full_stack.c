/*
 * A thread on a stack that the program supplies computes, sleeps and changes its signal mask with
 * 2 KiB of that stack left, which is less than one signal frame. Link it with -z now.
 */
#include "hazard.h"

#include <alloca.h>

enum { STACK_SIZE = 32 * 1024, LEFT = 2048 };

static void *work_at_the_edge(void *bottom)
{
    sigset_t mask;
    volatile char *filler = alloca((char *)__builtin_frame_address(0) - (char *)bottom - LEFT);
    filler[0] = 1;
    for (int round = 0; round < 20; round++) {
        compute(0.01);
        REQUIRE(usleep(100) == 0 && pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    }
    return NULL;
}

int main(void)
{
    char *stack = guarded_stack(STACK_SIZE);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, stack, STACK_SIZE) == 0);
    REQUIRE(pthread_create(&thread, &attributes, work_at_the_edge, stack) == 0);
    finish(thread);
    REQUIRE(munmap(stack, STACK_SIZE) == 0);
    puts("done");
    return 0;
}
