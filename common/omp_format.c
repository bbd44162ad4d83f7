#include "common/omp_format.h"

const char *const omp_type_names[REGION_TYPES] = { "Parallel", "Target", "TransferToDevice",
                                                   "TransferFromDevice", "Teams" };

const char *const omp_frame_names[REGION_TYPES] = { "parallel region", "target region",
                                                    "transfer to device", "transfer from device",
                                                    "teams region" };

const char *const omp_activity_names[ACTIVITIES] = {
    [WORKING] = "work",           [AT_BARRIER] = "barrier",
    [AT_TASK_WAIT] = "task wait", [AT_LOCK] = "lock",
    [AT_CRITICAL] = "critical",   [AT_ORDERED] = "ordered",
    [STARTING] = "start",         [IDLE] = "idle",
};
