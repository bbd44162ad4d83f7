/* Looks at a collector's library, before the program starts. */
#ifndef MEASURE_PLUGIN_CHECK_H
#define MEASURE_PLUGIN_CHECK_H

#include "common/error.h"
#include "measure/collector.h"

/* `path` is absolute. Gives the event the collector's name. */
bool plugin_check(const char *path, struct tview_event *event, struct error *err);

#endif
