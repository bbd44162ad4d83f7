#include "measure/runtime/collector.h"

#include <string.h>

#include "measure/runtime/guest.h"
#include "measure/runtime/host.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/regions.h"
#include "measure/runtime/thread.h"

static const struct tview_collector *const collectors[COLLECTOR_COUNT] = {
#define X(name) &name##_collector,
    COLLECTORS(X)
#undef X
};

unsigned collectors_position;

static const char *event_list; /* while they are started */
static const struct tview_collector *in_use[LOG_MAX_EVENTS];
static size_t use_count;

static bool is_in_use(const struct tview_collector *collector)
{
    for (size_t i = 0; i < use_count; i++)
        if (in_use[i] == collector)
            return true;
    return false;
}

bool collector_has_name(const struct tview_collector *collector, const char *name)
{
    static const struct {
        const char *event, *collector;
    } variants[] = { { "pcsamp", "usertime" }, { "hwctime", "hwc" }, { "mpi", "mpip" },
                     { "mpit", "mpip" },       { "io", "iop" },      { "iot", "iop" } };
    if (!collector || collector->version != TVIEW_COLLECTOR_VERSION || !collector->name)
        return false;
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++)
        if (strcmp(variants[i].event, name) == 0 &&
            strcmp(variants[i].collector, collector->name) == 0)
            return true;
    return strcmp(collector->name, name) == 0;
}

static void hide_module(uintptr_t address)
{
    struct module *module = module_at(address);
    if (module)
        module->is_collector = true;
}

static const struct tview_collector *find(const char *name)
{
    for (int i = 0; i < COLLECTOR_COUNT; i++)
        if (collector_has_name(collectors[i], name))
            return collectors[i];
    const struct tview_collector *found = linkage_find_collector(name);
    if (found) {
        hide_module((uintptr_t)found->start);
        log_header->wants_calls |= 1 << LOG_PLUGINS;
    }
    return found;
}

bool collectors_have_event(const char *name)
{
    char text[EVENT_TEXT_SIZE];
    struct tview_event event;
    for (const char *rest = event_list; event_take(&rest, text);)
        if (!event_parse(&event, text) && strcmp(event.collector, name) == 0)
            return true;
    return false;
}

static bool takes_several(const struct tview_collector *collector)
{
    return collector == &cputime_collector || collector == &hwc_collector ||
           collector == &hwcsamp_collector;
}

/* Returns NULL, or what is wrong. The launcher has checked it, but a script may have changed it. */
static const char *start_event(const char *text)
{
    static struct tview_event events[LOG_MAX_EVENTS];
    if (collectors_position >= LOG_MAX_EVENTS || event_parse(&events[collectors_position], text))
        return "it was not understood";
    const struct tview_event *event = &events[collectors_position];
    const struct tview_collector *collector = find(event->collector);
    if (!collector)
        return "its library is not preloaded";
    bool is_repeated = is_in_use(collector) && !takes_several(collector);
    for (const struct tview_event *other = events; other < event; other++)
        is_repeated |=
            strcmp(other->collector, event->collector) == 0 &&
            (collector == &cputime_collector || strcmp(other->argument, event->argument) == 0);
    const char *fault =
        is_repeated ? "it is given twice" : collector->start(&host_functions, event);
    if (!fault && !is_in_use(collector))
        in_use[use_count++] = collector;
    return fault;
}

void collectors_configure(const char *events)
{
    static const char failure[] = " was not measured";
    if (linkage_needs_preload) /* its stubs and libgcc's helpers lie outside the gathered code */
        hide_module((uintptr_t)tview_code_start);
    event_list = events;
    for (char text[EVENT_TEXT_SIZE + sizeof failure]; event_take(&events, text);
         collectors_position++) {
        const char *fault = start_event(text);
        if (fault)
            process_note(strcat(text, failure), fault);
    }
    regions_declare();
}

#define CALL_EACH(hook)                                                                            \
    for (size_t i = 0; i < use_count; i++)                                                         \
        if (in_use[i]->hook)                                                                       \
    in_use[i]->hook()

bool collectors_plan(struct thread *thread)
{
    return ticker_plan(thread) || is_in_use(&hwc_collector) || is_in_use(&hwcsamp_collector);
}

void collectors_attach(struct thread *thread)
{
    memset(thread->collector_state, 0, sizeof thread->collector_state);
    CALL_EACH(attach);
    ticker_attach(thread);
}

static void settle(void *thread)
{
    ticker_settle(thread, false);
    CALL_EACH(settle);
}

void collectors_settle(struct thread *thread)
{
    thread_work(thread, settle, thread);
}

static void catch_up(void *thread)
{
    ticker_catch_up(thread);
    CALL_EACH(settle);
}

void collectors_catch_up(struct thread *thread)
{
    thread_work(thread, catch_up, thread);
}

void collectors_silence(struct thread *thread)
{
    ticker_detach(thread);
    CALL_EACH(detach);
}

static void detach(void *opaque)
{
    struct thread *thread = opaque;
    ticker_detach(thread); /* closing the clocks is slow, and must be in the last reading */
    ticker_settle(thread, thread->number != 0);
    CALL_EACH(settle);
    CALL_EACH(detach);
}

void collectors_detach(struct thread *thread)
{
    thread_work(thread, detach, thread);
}

static void disown(struct thread *thread)
{
    counter_drop_descriptor(&thread->ticker.task_clock);
    guest_forget(thread);
}

void collectors_disown(void)
{
    thread_visit_all(disown);
    CALL_EACH(forked);
}

static void finish(void *unused)
{
    (void)unused;
    CALL_EACH(finish);
}

void collectors_finish(struct thread *thread)
{
    thread_work(thread, finish, NULL);
}

static void before_exec(void *unused)
{
    (void)unused;
    CALL_EACH(before_exec);
}

void collectors_before_exec(struct thread *thread)
{
    thread_work(thread, before_exec, NULL);
}

/* Not while a collector has entered, since the tick may have come in the midst of its records. */
void collectors_tell_of_sample(const struct thread *thread, uint32_t node)
{
    const bool is_safe =
        node && node != STREAM_NO_NODE && !(thread->guest && thread->guest->inside);
    for (size_t i = 0; is_safe && i < use_count; i++)
        if (in_use[i]->sampled)
            in_use[i]->sampled(node);
}
