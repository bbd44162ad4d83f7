#include "measure/collectors/counted_event.h"

#include <stdlib.h>
#include <string.h>

#include "measure/runtime/collector.h"
#include "measure/runtime/process.h"
#include "measure/runtime/sample.h"
#include "measure/shared/settings.h"

bool counted_event_configure(struct counted_event *counted, const struct tview_event *event,
                             const char *description)
{
    const char *list = getenv(SETTING_ENCODINGS);
    struct encoding *encoding = &counted->encoding;
    if (!list || !encoding_parse(encoding, list, collectors_position)) {
        process_note("an event was not measured, since it came without its encoding",
                     event->argument);
        return false;
    }
    if (encoding->processor && encoding->processor != encoding_this_processor()) {
        process_note("an event was not measured on hosts with another kind of processor; put "
                     "measure after the MPI launcher",
                     event->argument);
        return false;
    }
    memcpy(counted->name, event->argument, sizeof counted->name);
    const bool is_clock = encoding_is_clock(encoding);
    counted->metric = metric_declare(&(struct tview_metric){ .name = counted->name,
                                                             .unit = is_clock ? "s" : "events",
                                                             .description = description,
                                                             .decimals = is_clock ? 9 : 0 });
    return true;
}

void counted_event_note_failure(void)
{
    process_note_once(NOTE_COUNTER_FAILED, "on some threads a counter did not start or was taken "
                                           "away: it may be busy (see also ulimit -n and -l)");
}
