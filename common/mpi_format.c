#include "common/mpi_format.h"

#include <string.h>

const char *const mpi_action_names[ACTION_COUNT] = {
    [ACTION_NONE] = "",
    [ACTION_SEND] = "send",
    [ACTION_RECEIVE] = "receive",
    [ACTION_PROBE] = "probe",
    [ACTION_PUT] = "put",
    [ACTION_GET] = "get",
    [ACTION_FILE] = "file",
    [ACTION_BARRIER] = "barrier",
    [ACTION_ALL_TO_ALL] = "all to all",
    [ACTION_ONE_TO_ALL] = "one to all",
    [ACTION_ALL_TO_ONE] = "all to one",
    [ACTION_SCAN] = "scan",
    [ACTION_NEIGHBOURS] = "neighbours",
};

const char *const mpi_stage_names[STAGE_COUNT] = {
    [STAGE_WHOLE] = "whole",         [STAGE_START] = "start",           [STAGE_END] = "end",
    [STAGE_CANCELLED] = "cancelled", [STAGE_UNFINISHED] = "unfinished",
};

bool mpi_is_binding(const char *module_name)
{
    static const char *const starts[] = { "libmpi_mpifh", "libmpi_usempi", "libmpichfort",
                                          "libmpifort",   "libmpi_cxx",    "libmpichcxx",
                                          "libmpicxx" };
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncmp(module_name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}
