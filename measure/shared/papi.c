#include "measure/shared/papi.h"

#include "config.h"
#include "measure/shared/library.h"

const char *papi_load(struct papi *papi)
{
    papi->library = library_open(PAPI_LIBRARY);
    if (!papi->library)
        return dlerror();
#define X(name)                                                                                    \
    if (!(papi->name = (__typeof__(papi->name))dlsym(papi->library, "PAPI_" #name)))               \
        return dlerror();
    PAPI_FUNCTIONS(X)
#undef X
    if (papi->library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
        return "PAPI_library_init failed";
    return NULL;
}

bool papi_is_clock(const char *name)
{
    static const char *const clocks[] = { "TASK-CLOCK", "TASK_CLOCK", "CPU-CLOCK", "CPU_CLOCK" };
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++)
        if (strcasestr(name, clocks[i]))
            return true;
    return false;
}
