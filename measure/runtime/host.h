/* The runtime's side of measure/collector.h. */
#ifndef MEASURE_RUNTIME_HOST_H
#define MEASURE_RUNTIME_HOST_H

#include "measure/collector.h"

struct thread;

extern const struct tview_host host_functions;

/* Writes the declarations into a new log. */
void host_define_tracks(struct thread *thread);

#endif
