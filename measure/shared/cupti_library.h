/* How the launcher and the runtime both reach CUPTI. */
#ifndef MEASURE_SHARED_CUPTI_LIBRARY_H
#define MEASURE_SHARED_CUPTI_LIBRARY_H

#include <dlfcn.h>
#include <string.h>

#include "config.h"

/* The driver loads the library that this names when a program first uses CUDA. */
#define CUDA_INJECTION "CUDA_INJECTION64_PATH"

/* The loader's choice comes first: a process can have only one, and the program may use it too. */
static inline void *cupti_library_open(void)
{
    const char *slash = strrchr(CUPTI_LIBRARY, '/');
    void *library = slash ? dlopen(slash + 1, RTLD_LAZY) : NULL;
    if (!library && slash && (library = dlopen(CUPTI_LIBRARY, RTLD_LAZY)))
        dlerror();
    return library;
}

#endif
