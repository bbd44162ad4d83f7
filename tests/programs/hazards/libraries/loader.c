/* A library that finds another through its own RUNPATH. */
#include <dlfcn.h>

void *load(const char *name);

void *load(const char *name)
{
    void *volatile library = dlopen(name, RTLD_NOW); /* a tail call would change the caller */
    return library;
}
