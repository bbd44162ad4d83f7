/*
 * Loads two libraries in turn, so that each gets the addresses that the other has just left. The
 * first computes for 0.08 s in all and the second for 0.16 s.
 */
#include "hazard.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *previous = NULL;
    bool reused = false;
    REQUIRE(argc == 3);
    for (int round = 0; round < 20; round++) {
        void *library = dlopen(argv[1 + round % 2], RTLD_NOW);
        REQUIRE(library);
        void (*run)(double) = (void (*)(double))dlsym(library, "run");
        Dl_info place;
        REQUIRE(run && dladdr((void *)run, &place));
        reused |= place.dli_fbase == previous;
        previous = place.dli_fbase;
        run(round % 2 ? 0.016 : 0.008);
        REQUIRE(dlclose(library) == 0);
    }
    REQUIRE(reused);
    puts("addresses were reused");
    return 0;
}
