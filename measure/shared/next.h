/* Finds the function that a program would have called without the wrapper of it. */
#ifndef MEASURE_SHARED_NEXT_H
#define MEASURE_SHARED_NEXT_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/*
 * NULL if there is none. It takes the loader's lock and clears dlerror, so it is for a process's
 * start. dlsym may give libc's oldest conditions, and dlvsym would pass over another tool's.
 */
__attribute__((always_inline)) static inline void *next_function(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    void *newer = found && strncmp(name, "pthread_cond_", 13) == 0
                      ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")
                      : NULL;
    Dl_info first, second;
    const bool is_same_library = newer && dladdr(found, &first) && dladdr(newer, &second) &&
                                 first.dli_fbase == second.dli_fbase;
    if (!found || (!newer && strncmp(name, "pthread_cond_", 13) == 0))
        dlerror();
    return is_same_library ? newer : found;
}

#endif
