/* Looks at a collector's library, before the program starts. */
#ifndef MEASURE_PLUGIN_CHECK_H
#define MEASURE_PLUGIN_CHECK_H

#include "common/error.h"
#include "measure/collector.h"

/* Gives the event the collector's name. Returns the path to preload, for the caller to free; or
 * NULL. */
char *plugin_check(const char *given, struct tview_event *event, struct error *err);

#endif
