/* The runtime as a library in LD_PRELOAD. */
#include <stdatomic.h>

#include "config.h"
#include "measure/linkage/bypass.h"
#include "measure/runtime/collector.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/modules.h"
#include "measure/runtime/process.h"
#include "measure/runtime/wrap.h"
#include "measure/shared/library.h"
#include "measure/shared/next.h"

const bool linkage_needs_preload = true;

void *wrap_next(enum wrapped function)
{
    static const char *const names[WRAPPED_COUNT] = {
#define X(name, ...) #name,
        ALL_WRAPPED(X)
#undef X
    };
    static void *_Atomic next[WRAPPED_COUNT];
    void *found = atomic_load_explicit(&next[function], memory_order_relaxed);
    if (!found) {
        found = next_function(names[function]);
        atomic_store_explicit(&next[function], found, memory_order_relaxed);
    }
    return found;
}

void wrap_resolve_all(void)
{
    const int count = blocking_calls_route ? WRAPPED_COUNT : WRAPPED_CORE_COUNT;
    for (int function = 0; function < count; function++)
        wrap_next(function);
}

/* An OpenMP runtime may load one as its tool, into a process that already has one. */
EXPORTED bool tview_is_first_runtime(void);
bool tview_is_first_runtime(void)
{
    const void *first = dlsym(RTLD_DEFAULT, __func__);
    if (!first)
        dlerror();
    return !first || linkage_is_own_code((uintptr_t)first);
}

bool linkage_prepare(void)
{
    bypass_find_clock();
    return tview_is_first_runtime();
}

const char *linkage_libunwind(struct libunwind *unwind)
{
    return unwind_library_load(unwind, UNWIND_LIBRARY);
}

bool linkage_is_libc(const void *function)
{
    const struct module *module = module_at((uintptr_t)function);
    const char *name = module ? strrchr(module->path, '/') : NULL;
    return name && (strncmp(name, "/libc.so", 8) == 0 || strncmp(name, "/libpthread", 11) == 0);
}

const struct tview_collector *linkage_find_collector(const char *name)
{
    for (struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        void *library = *map->l_name ? dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        const struct tview_collector *found = library ? dlsym(library, "tview_collector") : NULL;
        dlerror();
        if (found && collector_has_name(found, name) && found->start)
            return found;
    }
    return NULL;
}

void tview_start_collectors(void)
{
    process_start();
}

const struct link_map *linkage_link_maps(void)
{
    return _r_debug.r_map;
}

void *linkage_find_object(void)
{
    void *found = dlsym(RTLD_DEFAULT, "_dl_find_object");
    if (!found)
        dlerror();
    return found;
}

EXPORTED int dlclose(void *handle)
{
    int (*const next)(void *) = (int (*)(void *))next_function("dlclose");
    modules_begin_unload();
    const int result = next(handle);
    modules_end_unload();
    return result;
}

/* Otherwise a program built with AddressSanitizer refuses to start after a preloaded library. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
