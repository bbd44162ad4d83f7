/* Event specifications, COLLECTOR[:ARGS][@RATE], as both the launcher and the runtime read them. */
#ifndef MEASURE_SHARED_EVENT_H
#define MEASURE_SHARED_EVENT_H

#include "measure/collector.h"

enum { DEFAULT_HERTZ = 1000, MAX_HERTZ = 20000, MAX_READ_EVENTS = 6, EVENT_TEXT_SIZE = 320 };

/* The argument that the launcher gives pcsamp when usertime has the name of its metric. */
#define EVENT_RENAMED "renamed"

/* Returns NULL, or what is wrong with `text`. */
const char *event_parse(struct tview_event *event, const char *text);
void event_format(const struct tview_event *event, char text[EVENT_TEXT_SIZE]);

#endif
