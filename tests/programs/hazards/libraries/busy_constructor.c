/*
 * A library that computes for 0.12 s as it is loaded, and makes the calls that a profiler wraps
 * before the profiler has started and after it has finished.
 */
#include "../hazard.h"

static void *work(void *unused)
{
    compute(0.02);
    return unused;
}

static void call_wrappers(void)
{
    sigset_t mask;
    stack_t stack;
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGURG));
    REQUIRE(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    REQUIRE(signal(SIGURG, SIG_DFL) == SIG_DFL && usleep(100) == 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(7);
    REQUIRE(exit_status(child) == 7);
    finish(start(work, NULL));
}

__attribute__((constructor)) static void set_up(void)
{
    compute(0.12);
    call_wrappers();
    puts("constructor");
}

__attribute__((destructor)) static void tear_down(void)
{
    call_wrappers();
    puts("destructor");
}
