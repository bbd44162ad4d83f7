/* Decides what becomes of the hwc events that the user asked for. */
#ifndef MEASURE_COUNTERS_H
#define MEASURE_COUNTERS_H

#include "measure/events.h"

#define DEFAULT_COUNTER "PAPI_TOT_CYC"

/* Refuses an unusable event, except that CPU time stands in for cycles unless `strict`. */
bool counters_check(struct events *events, struct error *err);
void counters_list(void);

#endif
