#include "measure/runtime/wrap.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

static const char *const names[WRAPPED_COUNT] = {
#define X(name) #name,
    WRAPPED(X)
#undef X
};

static void *_Atomic next[WRAPPED_COUNT];

void *wrap_next(enum wrapped function)
{
    void *found = atomic_load_explicit(&next[function], memory_order_relaxed);
    if (!found) {
        found = dlsym(RTLD_NEXT, names[function]);
        if (!found)
            dlerror(); /* before glibc 2.34 a program may lack libpthread */
        atomic_store_explicit(&next[function], found, memory_order_relaxed);
    }
    return found;
}

void wrap_resolve_all(void)
{
    for (int function = 0; function < WRAPPED_COUNT; function++)
        wrap_next(function);
}
