#include "measure/omp/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cli.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/modules.h"

enum { EXIT_NOT_FOUND = 127 };

static const char *const names[OMP_FUNCTION_COUNT] = {
#define X(name, ...) #name,
    OMP_FUNCTIONS(X)
#undef X
};

/* The first serves all callers, if the first that came has found it among the global symbols. */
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

/* As the loader does: among the global symbols, and then in what the caller depends on. */
static const struct omp_library *resolve(const void *address, bool *is_global)
{
    struct omp_library *library = calloc(1, sizeof *library);
    if (!library)
        return NULL;
    void *caller = open_holder(address);
    *is_global = find_in(RTLD_NEXT, names[NEXT_omp_get_thread_num]);
    for (size_t i = 0; i < OMP_FUNCTION_COUNT; i++)
        if (!(library->functions[i] = find_in(RTLD_NEXT, names[i])))
            library->functions[i] = find_in(caller, names[i]);
    void *runtime = open_holder(library->functions[NEXT_GOMP_barrier]); /* for good */
    library->has_ompt = find_in(runtime, names[NEXT___kmpc_fork_call]);
    if (caller)
        dlclose(caller);
    return library;
}

static const struct omp_library *find_slowly(enum omp_function function, const void *address,
                                             const struct omp_library *likely)
{
    if (!latest)
        modules_start(); /* also where nothing is measured */
    const struct module *module = module_at((uintptr_t)address);
    const struct omp_library *library = module ? by_module[module->number] : NULL;
    bool is_global = false;
    if (!library && !(likely && linkage_is_own_code((uintptr_t)address)) &&
        (library = resolve(address, &is_global)) && module)
        by_module[module->number] = library;
    if (!library || !library->functions[function])
        library = likely ? likely : latest;
    else if (is_global && !latest)
        latest = only = library;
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
