/* What /proc says of another process. */
#ifndef MEASURE_PROCESS_STATUS_H
#define MEASURE_PROCESS_STATUS_H

#include <stdbool.h>
#include <stdint.h>

struct process_status {
    char name[32];
    uint64_t faults, cpu_time, resident, start;
    uint32_t parent;
    bool has_reaped; /* a child */
    bool is_exiting, is_in_foreground;
};

/* `folder` is the process's in /proc. False if it is gone. */
bool process_status_read(const char *folder, struct process_status *status);

#endif
