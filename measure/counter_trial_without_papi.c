/* Stands in for counter_trial.c where there is no PAPI. */
#include "common/memory.h"
#include "measure/counter_trial.h"

struct trial trial_run(const char *const *names, size_t count, bool on_overflow)
{
    (void)names, (void)count, (void)on_overflow;
    return (struct trial){ .cause = "this installation was built without PAPI" };
}

char *trial_catalogue(void)
{
    return memory_string("");
}
