/*
 * Threads that are busy in malloc keep using the thread-local data of a library for the first
 * time, while it is loaded and unloaded; a sample must allocate nothing.
 */
#include "hazard.h"

#include <dlfcn.h>

static void *use_library(void *path)
{
    while (cpu_seconds() < 0.02) {
        void *library = dlopen(path, RTLD_NOW);
        REQUIRE(library);
        REQUIRE(((int (*)(void))dlsym(library, "touch"))() > 0);
        for (int i = 0; i < 5000; i++) {
            void *volatile block = malloc(2000 + i);
            free(block);
        }
        dlclose(library);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    for (int round = 0; round < 5; round++) {
        const pthread_t first = start(use_library, argv[1]), second = start(use_library, argv[1]);
        finish(first);
        finish(second);
    }
    puts("done");
    return 0;
}
