/* Event specifications, COLLECTOR[:ARGS][@RATE], as both the launcher and the runtime read them. */
#ifndef MEASURE_SHARED_EVENT_H
#define MEASURE_SHARED_EVENT_H

#include "measure/collector.h"

enum { DEFAULT_HERTZ = 1000, MAX_HERTZ = 20000, MAX_READ_EVENTS = 6, EVENT_TEXT_SIZE = 320 };

/* Returns NULL, or what is wrong with `text`. */
const char *event_parse(struct tview_event *event, const char *text);
/* Takes the next of a list with spaces between them, cut if it is too long. False at the end. */
bool event_take(const char **list, char text[EVENT_TEXT_SIZE]);
void event_format(const struct tview_event *event, char text[EVENT_TEXT_SIZE]);

#endif
