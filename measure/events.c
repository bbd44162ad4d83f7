#include "measure/events.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "measure/counters.h"
#include "measure/shared/task_clock.h"

/* The launcher's side of a collector; measure/runtime/collector.h has the other. */
struct collector_rules {
    const char *name, *usage, *summary;
    bool takes_list; /* A,B is one event for each */
    /* What is wrong with the event as written, or NULL. */
    const char *(*vet)(const struct event *event);
    /* Optional: tries all of its events at once. */
    bool (*check)(struct events *events, struct error *err);
    void (*print_state)(void);
};

const char *events_perf_refusal(void)
{
    const struct perf_event_attr attributes = task_clock_attributes(NS_PER_S);
    const long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0) {
        close((int)fd);
        return NULL;
    }
    return errno == EACCES ? "perf_event_open is forbidden here (it needs "
                             "kernel.perf_event_paranoid at 2 or below)"
                           : "perf_event_open is not available here (a container may forbid it)";
}

static const char *vet_usertime(const struct event *event)
{
    if (*event->argument)
        return "usertime takes no argument; a rate is written usertime@500";
    return event->rate > MAX_HERTZ ? "the highest rate is 20000 samples a second" : NULL;
}

static void print_usertime(void)
{
    const char *refusal = events_perf_refusal();
    if (refusal)
        printf("    works on kernel ticks only, usually 250 a second:\n    %s\n", refusal);
    else
        puts("    works");
}

static const char *vet_hwc(const struct event *event)
{
    if (event->in_hertz && event->rate > MAX_HERTZ)
        return "the highest rate is 20000 samples a second";
    return event->rate > INT32_MAX ? "the largest threshold is 2147483647 events" : NULL;
}

static const struct collector_rules collectors[] = {
    { .name = "usertime",
      .usage = "usertime[@HZ]",
      .summary = "call stacks on CPU time, user and system",
      .vet = vet_usertime,
      .print_state = print_usertime },
    { .name = "hwc",
      .usage = "hwc[:EVENT,...][@EVERY|@NHz]",
      .summary = "call stacks on the overflow of PAPI events",
      .takes_list = true,
      .vet = vet_hwc,
      .check = counters_check,
      .print_state = counters_list },
};

static const struct collector_rules *find_collector(const char *name, const char *text,
                                                    struct error *err)
{
    const struct collector_rules *nearest = collectors;
    for (size_t i = 0; i < LENGTH(collectors); i++) {
        if (strcmp(collectors[i].name, name) == 0)
            return &collectors[i];
        if (text_distance(collectors[i].name, name) < text_distance(nearest->name, name))
            nearest = &collectors[i];
    }
    error_format(err, "-e %s: there is no collector '%s'; ", text, name);
    if (strncmp(name, "PAPI_", 5) == 0 || strstr(text, "::") || strcmp(name, "cycles") == 0) {
        error_append(err, "did you mean -e hwc:%s?", text);
    } else if (text_distance(nearest->name, name) <= strlen(name) / 2) {
        error_append(err, "did you mean %s?", nearest->name);
    } else {
        error_append(err, "the collectors are");
        for (size_t i = 0; i < LENGTH(collectors); i++)
            error_append(err, "%s %s", i ? "," : "", collectors[i].name);
    }
    return NULL;
}

static bool append(struct events *events, const struct event *event, struct error *err)
{
    for (unsigned i = 0; i < events->count; i++)
        if (strcmp(events->list[i].collector, event->collector) == 0 &&
            strcasecmp(events->list[i].argument, event->argument) == 0)
            return error_set(err, "%s is given twice; name it once",
                             *event->argument ? event->argument : event->collector);
    if (events->count == LOG_MAX_EVENTS)
        return error_set(err, "at most %d events can be measured in one run", LOG_MAX_EVENTS);
    events->list[events->count++] = *event;
    return true;
}

bool events_add(struct events *events, const char *text, struct error *err)
{
    struct event event;
    const char *fault = event_parse(&event, text);
    if (fault)
        return error_set(err, "-e %s: %s", text, fault);
    const struct collector_rules *rules = find_collector(event.collector, text, err);
    if (!rules)
        return false;
    if ((fault = rules->vet(&event)))
        return error_set(err, "-e %s: %s", text, fault);
    if (!rules->takes_list)
        return append(events, &event, err);
    struct event part = event;
    for (char *rest = event.argument, *name; (name = strsep(&rest, ","));) {
        snprintf(part.argument, sizeof part.argument, "%s", *name ? name : DEFAULT_COUNTER);
        if (!append(events, &part, err))
            return false;
    }
    return true;
}

static bool uses(const struct events *events, const char *collector)
{
    for (unsigned i = 0; i < events->count; i++)
        if (strcmp(events->list[i].collector, collector) == 0)
            return true;
    return false;
}

bool events_check(struct events *events, struct error *err)
{
    for (size_t i = 0; i < LENGTH(collectors); i++)
        if (collectors[i].check && uses(events, collectors[i].name) &&
            !collectors[i].check(events, err))
            return false;
    return true;
}

char *events_text(const struct events *events)
{
    struct buffer all = { 0 };
    for (unsigned i = 0; i < events->count; i++) {
        char text[EVENT_TEXT_SIZE];
        event_format(&events->list[i], text);
        buffer_printf(&all, "%s%s", i ? " " : "", text);
    }
    return buffer_text(&all);
}

void events_list(void)
{
    for (size_t i = 0; i < LENGTH(collectors); i++) {
        printf("%s%s\n    %s\n", i ? "\n" : "", collectors[i].usage, collectors[i].summary);
        collectors[i].print_state();
    }
}
