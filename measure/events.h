/* The events of a run, checked before the program starts. */
#ifndef MEASURE_EVENTS_H
#define MEASURE_EVENTS_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/log_format.h"
#include "measure/shared/encoding.h"
#include "measure/shared/event.h"

struct events {
    struct tview_event list[LOG_MAX_EVENTS];
    struct encoding encodings[LOG_MAX_EVENTS]; /* once they are checked, of those that have one */
    unsigned count;
    char *libraries[LOG_MAX_EVENTS]; /* of collectors: names of ours, and paths of others */
    unsigned library_count;
    bool is_static; /* in a static program that has no launcher, and so no PAPI */
    bool is_traced;
    bool lacks_gpu;
    bool strict;           /* refuse rather than measure something else */
    struct buffer changes; /* what will be measured otherwise than asked, one note a line */
};

/* Adds what one -e option names. False if it is malformed. */
bool events_add(struct events *events, const char *text, struct error *err);
/* Likewise, of several between blanks or semicolons. A backslash takes the next letter as it is. */
bool events_add_list(struct events *events, const char *list, struct error *err);
/* Keeps the list itself. */
void events_free(struct events *events);
/* Tries the events on this machine; may replace one and note that. False if one is unusable. */
bool events_check(struct events *events, struct error *err);
/* Sets the variables that tell the runtime. */
void events_export(const struct events *events);
/* The first event of a collector, or NULL. */
const struct tview_event *events_find(const struct events *events, const char *collector);
/* The event of mpip, mpi or mpit, or NULL. */
const struct tview_event *events_find_mpi(const struct events *events);
/* Whether its argument names a PAPI event. */
bool events_is_counter(const struct tview_event *event);
/* LOG_FAMILIES for one that samples. */
enum log_family events_family(const struct tview_event *event);
/* Whether any of them is of no use without a trace. */
bool events_need_trace(const struct events *events);
/* The name of an event's metric. */
const char *events_metric(const struct events *events, const struct tview_event *event);
/* Prints each collector and whether it works here. */
void events_list(void);

#endif
