#include "measure/omp/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cli.h"
#include "measure/omp/imports.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/modules.h"

enum { EXIT_NOT_FOUND = 127 };

static const char *const names[OMP_FUNCTION_COUNT] = {
#define X(name, ...) #name,
    OMP_FUNCTIONS(X)
#undef X
};

/* The first serves all callers: that of a runtime that the program was linked to. */
static const struct omp_library *_Atomic only, *_Atomic latest, *_Atomic by_module[MODULE_LIMIT];

static void *open_holder(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) && *info.dli_fname
               ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}

static void *find_in(void *handle, const char *name)
{
    void *found = handle ? dlsym(handle, name) : NULL;
    if (!found)
        dlerror();
    return linkage_is_own_code((uintptr_t)found) ? NULL : found;
}

/* In `runtime` if that is known; else as the loader does: among the global symbols, and then in
 * what the caller depends on. */
static const struct omp_library *resolve(const void *address, const void *runtime)
{
    struct omp_library *library = calloc(1, sizeof *library);
    if (!library)
        return NULL;
    void *const caller = open_holder(address), *const bound = open_holder(runtime);
    for (size_t i = 0; i < OMP_FUNCTION_COUNT; i++)
        if (!(library->functions[i] = find_in(bound, names[i])) &&
            !(library->functions[i] = find_in(RTLD_NEXT, names[i])))
            library->functions[i] = find_in(caller, names[i]);
    void *holder = open_holder(library->functions[NEXT_GOMP_barrier]); /* for good */
    library->has_ompt = find_in(holder, names[NEXT___kmpc_fork_call]);
    if (caller)
        dlclose(caller);
    return library;
}

__attribute__((constructor)) static void find_linked_runtime(void)
{
    UNCOUNTED(latest = only =
                  find_in(RTLD_NEXT, names[NEXT_omp_get_thread_num]) ? resolve(NULL, NULL) : NULL);
}

/* A thread in a team keeps away from the loader, whose lock the opener may hold. */
static const struct omp_library *choose(enum omp_function function, const void *address,
                                        const struct module *module,
                                        const struct omp_library *likely)
{
    static const char *const imports[] = { "omp_", "GOMP_", "__kmpc_", NULL };
    const void *bound = module ? imports_find_bound(module, imports) : NULL;
    const struct module *runtime = bound ? module_at((uintptr_t)bound) : NULL;
    const struct omp_library *library = runtime ? by_module[runtime->number] : likely;
    if (!library || !library->functions[function])
        UNCOUNTED(library = resolve(address, bound));
    if (runtime && !by_module[runtime->number])
        by_module[runtime->number] = library;
    if (module && (runtime || library != likely))
        by_module[module->number] = library;
    return library;
}

static const struct omp_library *find_slowly(enum omp_function function, const void *address,
                                             const struct omp_library *likely)
{
    static _Atomic bool has_modules;
    if (!has_modules)
        modules_start(); /* also where nothing is measured */
    has_modules = true;
    const bool is_own = linkage_is_own_code((uintptr_t)address);
    const struct module *module = is_own ? NULL : module_at((uintptr_t)address);
    const struct omp_library *library = module ? by_module[module->number] : NULL;
    if (!library || !library->functions[function])
        library = choose(function, address, module, likely);
    if (!library || !library->functions[function])
        library = latest;
    else if (latest != library)
        latest = library;
    if (library && library->functions[function])
        return library;
    cli_name_messages(cli_measure);
    cli_message("the program called %s, which none of its libraries has", names[function]);
    _exit(EXIT_NOT_FOUND);
}

const struct omp_library *omp_library_for(enum omp_function function, const void *address,
                                          const struct omp_library *likely)
{
    const struct omp_library *library = only;
    return library && library->functions[function] ? library
                                                   : find_slowly(function, address, likely);
}

const struct omp_library *omp_library_latest(void)
{
    return latest;
}
