#include "db/sources/hpctoolkit/format.h"

#include "common/memory.h"

#include <string.h>

const char *hpc_unit(const char *metric_name)
{
    static const char *const units[][2] = {
        { " (sec)", "s" }, { " (s)", "s" }, { " (usec)", "us" }, { " (us)", "us" }, { " (B)", "B" },
    };
    for (size_t i = 0; i < LENGTH(units); i++)
        if (strstr(metric_name, units[i][0]))
            return units[i][1];
    return "events";
}
