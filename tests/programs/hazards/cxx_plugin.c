/*
 * A C program loads a C++ plug-in whose threads throw, exit and are cancelled; a profiler's
 * unwinding library must not take the place of the compiler's.
 */
#include "hazard.h"

#include <dlfcn.h>
#include <execinfo.h>

int main(int argc, char **argv)
{
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL, *frames[16];
    REQUIRE(plugin);
    void *(*leave_thread)(void *) = (void *(*)(void *))dlsym(plugin, "leave_thread");
    int destroyed = 0, cancelled = 0;
    for (int round = 0; round < 50; round++) {
        cancelled += finish(start(leave_thread, &destroyed)) == PTHREAD_CANCELED;
        compute(0.003);
    }
    printf("destroyed %d, cancelled %d, frames %d\n", destroyed, cancelled, backtrace(frames, 16));
    return 0;
}
