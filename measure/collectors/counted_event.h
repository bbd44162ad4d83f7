/* What hwc and hwcsamp share: an event as the launcher encoded it. */
#ifndef MEASURE_COLLECTORS_COUNTED_EVENT_H
#define MEASURE_COLLECTORS_COUNTED_EVENT_H

#include "measure/shared/encoding.h"
#include "measure/shared/event.h"

struct counted_event {
    char name[sizeof((struct tview_event *)NULL)->argument];
    struct encoding encoding;
    uint32_t metric;
};

/* Declares its metric. False, with a note, if it cannot be counted on this host. */
bool counted_event_configure(struct counted_event *counted, const struct tview_event *event,
                             const char *description);
/* Async-signal-safe. */
void counted_event_note_failure(void);

#endif
