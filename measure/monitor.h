/* sysmon's polling of the program's processes and of their host. */
#ifndef MEASURE_MONITOR_H
#define MEASURE_MONITOR_H

#include <sys/types.h>

#include "measure/run.h"

struct monitor;

/* Before the program starts. NULL on failure, of which it warns. */
struct monitor *monitor_create(const struct run *run, uint64_t hertz);
/* -1 for NULL. */
int monitor_descriptor(const struct monitor *monitor);
/* Returns the nanoseconds until it is next due. */
uint64_t monitor_poll(struct monitor *monitor, pid_t program);
/* After a last look at the host's other processes. Takes NULL. */
void monitor_destroy(struct monitor *monitor);

#endif
