/*
 * The few events that the kernel itself names, the same on every processor. They still work where
 * PAPI is missing or is older than the processor, and in a static program that has no launcher.
 */
#ifndef MEASURE_KERNEL_EVENTS_H
#define MEASURE_KERNEL_EVENTS_H

#include "common/buffer.h"
#include "measure/counter_trial.h"

/* Why perf_event_open fails for a software event and what to do about it, or NULL if it works. */
const char *kernel_refusal(void);
/* Why no hardware event can work here, or NULL. The kernel knows better than PAPI's tables. */
const char *kernel_hardware_refusal(void);
/* False unless `name` is one of them and the kernel agrees to sample it. */
bool kernel_event_try(const char *name, struct encoding *encoding);
/* Corrects the verdict on one that does not work, if PAPI did not know its name. */
void kernel_event_explain(const char *name, struct trial *trial);
/* Adds those that work to a catalogue as trial_catalogue makes it, unless it has them. */
void kernel_events_list(struct buffer *catalogue);

#endif
