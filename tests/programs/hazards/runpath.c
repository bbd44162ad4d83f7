/*
 * Finds the library `loader` through its RUNPATH, which finds `plugin` through another, and
 * `loader` again by $ORIGIN; dlopen must see its real caller, and dlerror only the program's
 * errors.
 */
#include "hazard.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && !dlerror());
    REQUIRE(!dlopen("plugin", RTLD_NOW));
    compute(0.05);
    REQUIRE(usleep(100) == 0);
    printf("%s\n", dlerror());
    void *loader = dlopen("loader", RTLD_NOW);
    REQUIRE(loader && dlopen(argv[1], RTLD_NOW) == loader);
    void *plugin = ((void *(*)(const char *))dlsym(loader, "load"))("plugin");
    REQUIRE(plugin);
    ((void (*)(double))dlsym(plugin, "run"))(0.15);
    puts("found both");
    return 0;
}
