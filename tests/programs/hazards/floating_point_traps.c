/*
 * Traps on every floating-point exception, inexact results included, and keeps a value in errno
 * while it makes the calls that a profiler wraps.
 */
#include "hazard.h"

#include <fenv.h>
#include <poll.h>

static void *call_wrappers(void *unused)
{
    volatile int *error = &errno;
    sigset_t mask;
    stack_t stack;
    struct sigaction action;
    for (int round = 0; round < 50; round++) {
        *error = EDOM;
        steps(100000);
        REQUIRE(usleep(50) == 0 && poll(NULL, 0, 0) == 0);
        REQUIRE(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigaltstack(NULL, &stack) == 0);
        REQUIRE(sigaction(SIGURG, NULL, &action) == 0);
        REQUIRE(*error == EDOM);
        REQUIRE(read(-1, &mask, 1) == -1 && *error == EBADF);
        REQUIRE(sigprocmask(-1, &mask, NULL) == -1 && *error == EINVAL);
        REQUIRE(execl("/nonexistent", "", (char *)NULL) == -1 && *error == ENOENT);
    }
    REQUIRE(fegetexcept() == FE_ALL_EXCEPT && !fetestexcept(FE_ALL_EXCEPT));
    return unused;
}

int main(void)
{
    REQUIRE(errno == 0 && !fetestexcept(FE_ALL_EXCEPT));
    feenableexcept(FE_ALL_EXCEPT);
    for (int round = 0; round < 6; round++) {
        call_wrappers(NULL);
        finish(start(call_wrappers, NULL));
        const pid_t child = fork();
        if (child == 0)
            exit(call_wrappers(NULL) != NULL);
        REQUIRE(exit_status(child) == 0);
    }
    puts("done");
    return 0;
}
