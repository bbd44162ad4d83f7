#include "measure/runtime/collector.h"

#include <string.h>

#include "measure/runtime/process.h"
#include "measure/runtime/thread.h"

static const struct collector *const collectors[COLLECTOR_COUNT] = {
#define X(name) &name##_collector,
    COLLECTORS(X)
#undef X
};

static bool in_use[COLLECTOR_COUNT];

static bool configure_event(const char *text, unsigned position)
{
    struct event event;
    if (position >= LOG_MAX_EVENTS || event_parse(&event, text))
        return false;
    for (int i = 0; i < COLLECTOR_COUNT; i++) {
        for (size_t n = 0; n < 3 && collectors[i] && collectors[i]->names[n]; n++) {
            if (strcmp(collectors[i]->names[n], event.collector) == 0) {
                in_use[i] = true;
                collectors[i]->configure(&event, position);
                return true;
            }
        }
    }
    return false;
}

void collectors_configure(const char *events)
{
    for (unsigned position = 0; *(events += strspn(events, " ")); position++) {
        char text[EVENT_TEXT_SIZE] = "";
        const size_t length = strcspn(events, " ");
        memcpy(text, events, length < sizeof text ? length : sizeof text - 1);
        events += length;
        if (!configure_event(text, position))
            process_note("an event was not understood and not measured", text);
    }
}

#define CALL_EACH(hook, thread)                                                                    \
    for (int i = 0; i < COLLECTOR_COUNT; i++)                                                      \
        if (in_use[i] && collectors[i]->hook)                                                      \
    collectors[i]->hook(thread)

bool collectors_plan(struct thread *thread)
{
    return ticker_plan(thread) || in_use[COLLECTOR_hwc] || in_use[COLLECTOR_hwcsamp];
}

void collectors_attach(struct thread *thread)
{
    memset(thread->collector_state, 0, sizeof thread->collector_state);
    CALL_EACH(attach, thread);
    ticker_attach(thread);
}

static void settle(void *thread)
{
    ticker_settle(thread, false);
    CALL_EACH(settle, thread);
}

void collectors_settle(struct thread *thread)
{
    thread_work(thread, settle, thread);
}

void collectors_silence(struct thread *thread)
{
    ticker_detach(thread);
    CALL_EACH(detach, thread);
}

static void detach(void *opaque)
{
    struct thread *thread = opaque;
    ticker_detach(thread); /* closing the clocks is slow, and must be in the last reading */
    ticker_settle(thread, thread->number != 0);
    CALL_EACH(settle, thread);
    CALL_EACH(detach, thread);
}

void collectors_detach(struct thread *thread)
{
    thread_work(thread, detach, thread);
}

void collectors_disown(struct thread *thread)
{
    counter_drop_descriptor(&thread->ticker.task_clock);
    CALL_EACH(disown, thread);
}
