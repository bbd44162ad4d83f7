#include "measure/omp/offload.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "measure/omp/collector.h"
#include "measure/omp/library.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/process.h"
#include "measure/runtime/wrap.h"
#include "measure/support/alone.h"

/* As many integers as any of the functions takes. */
#define PARAMETERS                                                                                 \
    long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,        \
        long l, long m, long n, long o
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o

struct directive {
    int32_t unused[4];
    const char *place; /* ";file;function;line;column;;" */
};

typedef long directive_function(const struct directive *directive, PARAMETERS);

static bool is_loaded(const char *name)
{
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    dlerror();
    return handle;
}

static bool is_out_of_reach(void)
{
    return is_loaded("libomp.so.5") && !is_loaded("libomp.so");
}

static void bring_within_reach(void)
{
    char *folder = is_out_of_reach() ? alone_own_folder() : NULL;
    if (!folder)
        return;
    char *path = memory_printf("%slibomp-alias.so", folder);
    if (!dlopen(path, RTLD_LAZY))
        dlerror();
    free(path);
    free(folder);
}

void offload_check(void)
{
    const bool offloads = dlsym(RTLD_DEFAULT, "__tgt_unregister_lib");
    if (is_out_of_reach() && offloads)
        process_note("target regions and transfers were not seen",
                     "put the folder of libomp.so into LD_LIBRARY_PATH");
}

EXPORTED void __tgt_register_lib(const void *images);
void __tgt_register_lib(const void *images)
{
    if (omp_is_wanted())
        UNCOUNTED(bring_within_reach());
    ((__typeof__(&__tgt_register_lib))omp_library_for(NEXT___tgt_register_lib, images, NULL)
         ->functions[NEXT___tgt_register_lib])(images);
}

static uint32_t line_of(const struct directive *directive)
{
    const char *at = directive ? directive->place : NULL;
    for (int field = 0; at && field < 2; field++)
        at = *at ? strchr(at + 1, ';') : NULL;
    uint32_t line = 0;
    while (at && *++at >= '0' && *at <= '9' && line < LOG_LINE / 10)
        line = line * 10 + (uint32_t)(*at - '0');
    return at && *at == ';' ? line : 0;
}

/* The line that the debug information gives for such a call is often none, or a neighbour's. */
static long carry_out(enum omp_function function, const void *caller,
                      const struct directive *directive, PARAMETERS)
{
    directive_function *const next =
        (directive_function *)omp_library_for(function, directive ? directive : caller, NULL)
            ->functions[function];
    struct omp_thread *own = omp_thread_enter();
    const uint32_t outer = own ? own->device_line : 0;
    if (own)
        own->device_line = line_of(directive);
    const long result = next(directive, ARGUMENTS);
    if (own)
        own->device_line = outer;
    return result;
}

#define DEFINE(name)                                                                               \
    EXPORTED directive_function name;                                                              \
    long name(const struct directive *directive, PARAMETERS)                                       \
    {                                                                                              \
        return carry_out(NEXT_##name, __builtin_return_address(0), directive, ARGUMENTS);          \
    }
TARGET_DIRECTIVES(DEFINE)
