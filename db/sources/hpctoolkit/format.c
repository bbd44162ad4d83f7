#include "db/sources/hpctoolkit/format.h"

#include "common/memory.h"

#include <string.h>

const char *hpc_unit(const char *metric_name)
{
    static const char *const units[][2] = {
        { " (sec)", "s" }, { " (s)", "s" }, { " (usec)", "us" }, { " (us)", "us" }, { " (B)", "B" },
    };
    static const char *const ours[] = { "cpu time", "wall time", "pc time", "helper wait time",
                                        "trace time" };
    for (size_t i = 0; i < LENGTH(units); i++)
        if (strstr(metric_name, units[i][0]))
            return units[i][1];
    for (size_t i = 0; i < LENGTH(ours); i++)
        if (strcmp(metric_name, ours[i]) == 0)
            return "s";
    return "events";
}
