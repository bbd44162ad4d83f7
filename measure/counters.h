/* Decides what becomes of the PAPI events that the user asked for. */
#ifndef MEASURE_COUNTERS_H
#define MEASURE_COUNTERS_H

#include "measure/events.h"

#define DEFAULT_COUNTER "PAPI_TOT_CYC"

/* Finds their encodings. Refuses an unusable event, except that CPU time stands in for cycles
 * unless `strict`. */
bool counters_check(struct events *events, struct error *err);
/* For --list: what can be sampled on overflow, and what can be read. */
void counters_list_sampled(void);
void counters_list_read(void);

#endif
