/* Libraries that are loaded privately, so that they cannot displace anything of the program's. */
#ifndef MEASURE_SHARED_LIBRARY_H
#define MEASURE_SHARED_LIBRARY_H

#include <dlfcn.h>
#include <string.h>

/* Tries the place where the library was at build time, then the loader's search path. */
static inline void *library_open(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library && (library = dlopen(strrchr(path, '/') + 1, RTLD_NOW | RTLD_LOCAL)))
        dlerror(); /* the program must not find our error there */
    return library;
}

#endif
