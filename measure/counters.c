#include "measure/counters.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "measure/counter_trial.h"
#include "measure/kernel_events.h"

enum {
    SUGGESTIONS = 3,
    LEAST_TIME_THRESHOLD = 50000, /* nanoseconds or cycles: any less and the program only crawls */
    TYPICAL_CYCLES_PER_S = 2000000000,
};

static bool is_cycles(const char *name)
{
    static const char *const names[] = { "PAPI_TOT_CYC",
                                         "PAPI_REF_CYC",
                                         "CYCLES",
                                         "CPU-CYCLES",
                                         "REF-CYCLES",
                                         "PERF_COUNT_HW_CPU_CYCLES",
                                         "PERF_COUNT_HW_REF_CPU_CYCLES",
                                         "UNHALTED_CORE_CYCLES",
                                         "UNHALTED_REFERENCE_CYCLES",
                                         "CPU_CLK_UNHALTED",
                                         "CYCLES_NOT_IN_HALT" };
    const char *unit = strstr(name, "::");
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcasecmp(unit ? unit + 2 : name, names[i]) == 0)
            return true;
    return false;
}

/* PAPI's verdict, unless the kernel can do without it. */
static struct trial try_event(const char *name, bool on_overflow, bool is_static, bool *by_papi)
{
    struct trial trial =
        is_static ? (struct trial){ .cause = "a static program has this counter only when it is "
                                             "started by measure" }
                  : trial_run(&name, 1, on_overflow);
    *by_papi = trial.verdict == TRIAL_WORKS;
    if (!*by_papi && kernel_event_try(name, &trial.encoding))
        trial.verdict = TRIAL_WORKS;
    kernel_event_explain(name, &trial);
    return trial;
}

/* As trial_catalogue. */
static char *full_catalogue(void)
{
    char *from_papi = trial_catalogue();
    struct buffer all = { 0 };
    buffer_printf(&all, "%s", from_papi);
    free(from_papi);
    kernel_events_list(&all);
    return buffer_text(&all);
}

static const char *cause_of(const struct trial *trial)
{
    const char *refusal = trial->verdict == TRIAL_UNAVAILABLE ? kernel_hardware_refusal() : NULL;
    return refusal ? refusal : trial->cause;
}

static size_t distance_to(const char *wanted, const char *name)
{
    const char *unit = strstr(name, "::");
    return text_distance(wanted, unit && !strstr(wanted, "::") ? unit + 2 : name);
}

/* Removes the name that is nearest to `wanted` from the list and returns it. */
static const char *take_nearest(const char **names, size_t *count, const char *wanted)
{
    size_t best = 0, least = SIZE_MAX;
    for (size_t i = 0; i < *count; i++) {
        const size_t distance = distance_to(wanted, names[i]);
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    const char *name = names[best];
    names[best] = names[--*count];
    return name;
}

/* Splits the catalogue in place. The caller frees the array. */
static const char **catalogue_names(char *catalogue, const char *marks, size_t *count)
{
    const char **names = memory_new(strlen(catalogue), sizeof *names);
    *count = 0;
    for (char *line; (line = strsep(&catalogue, "\n"));)
        if (*line && strchr(marks, *line))
            names[(*count)++] = line + 1;
    return names;
}

static void suggest(const char *wanted, bool is_unknown, const char *usable, struct error *err)
{
    char *catalogue = full_catalogue(), *copy = memory_string(catalogue);
    size_t count;
    const char **names = catalogue_names(copy, "+=-", &count);
    const char *meant = is_unknown && count ? take_nearest(names, &count, wanted) : NULL;
    if (meant && !strchr(usable, meant[-1]) && distance_to(wanted, meant) <= 3)
        error_append(err, "\n%s exists, but %s", meant,
                     is_cycles(meant) ? "would fall back to CPU time here" : "does not work here");
    free(names);
    names = catalogue_names(catalogue, usable, &count);
    for (int i = 0; i < SUGGESTIONS && count; i++)
        error_append(err, "%s%s",
                     i ? ", " : "\nnearest usable events: ", take_nearest(names, &count, wanted));
    error_append(err, "\n'%s --list' shows what works here; -e usertime needs no counter",
                 cli_measure);
    free(names);
    free(copy);
    free(catalogue);
}

/* Turns the event at `position` into usertime, or drops it if that is measured anyway. */
static void fall_back(struct events *events, unsigned position, const char *cause)
{
    struct tview_event *event = &events->list[position];
    buffer_printf(&events->changes, "cpu time is measured instead of %s: %s\n", event->argument,
                  cause);
    if (events_find(events, "usertime")) {
        memmove(event, event + 1, (--events->count - position) * sizeof *event);
        return;
    }
    uint64_t hertz = event->rate;
    if (hertz && !event->in_hertz && strcmp(event->collector, "hwcsamp") != 0)
        hertz = (TYPICAL_CYCLES_PER_S + hertz - 1) / hertz;
    *event = (struct tview_event){ .collector = "usertime",
                                   .rate = hertz > MAX_HERTZ ? MAX_HERTZ : hertz };
}

static bool is_read(const struct tview_event *event)
{
    return strcmp(event->collector, "hwcsamp") == 0;
}

static bool check_threshold(const struct tview_event *event, const struct trial *trial,
                            struct error *err)
{
    const bool counts_time = encoding_is_clock(&trial->encoding) || is_cycles(event->argument) ||
                             strstr(event->argument, "TOT_INS");
    const bool is_hardware =
        trial->encoding.term_count && trial->encoding.terms[0].type != PERF_TYPE_SOFTWARE;
    const int least = counts_time ? LEAST_TIME_THRESHOLD : is_hardware ? LEAST_HARDWARE_PERIOD : 1;
    if (is_read(event) || event->in_hertz || !event->rate || event->rate >= (uint64_t)least)
        return true;
    return error_set(
        err,
        "%s:%s@%" PRIu64 " asks for a sample every %" PRIu64
        " events, which would stall the program\n"
        "for that many samples a second write @%" PRIu64 "Hz; the least threshold is %d",
        event->collector, event->argument, event->rate, event->rate, event->rate, least);
}

/* May replace the event, or remove it. */
static bool check_event(struct events *events, unsigned position, bool *by_papi, struct error *err)
{
    const struct tview_event *event = &events->list[position];
    const char *name = event->argument;
    const struct trial trial = try_event(name, !is_read(event), events->is_static, by_papi);
    if (!check_threshold(event, &trial, err))
        return false;
    if (trial.verdict == TRIAL_WORKS) {
        events->encodings[position] = trial.encoding;
        return true;
    }
    if (!is_cycles(name)) {
        error_format(err, "%s:%s: %s", event->collector, name, cause_of(&trial));
        suggest(name, trial.verdict == TRIAL_UNKNOWN, is_read(event) ? "+=" : "+", err);
        return false;
    }
    const char *refusal = kernel_hardware_refusal(), *cause = refusal ? refusal : trial.cause;
    if (events->strict)
        return error_set(err, "%s:%s: %s\nwithout --strict, CPU time is measured instead",
                         event->collector, name, cause);
    fall_back(events, position, cause);
    return true;
}

bool counters_check(struct events *events, struct error *err)
{
    const char *names[LOG_MAX_EVENTS];
    size_t count = 0, read = 0;
    for (unsigned i = 0; i < events->count; i++)
        read += is_read(&events->list[i]);
    if (read > MAX_READ_EVENTS)
        return error_set(err, "hwcsamp reads at most %d events in one run", MAX_READ_EVENTS);
    for (unsigned i = 0; i < events->count;) {
        const unsigned before = events->count;
        bool by_papi = false;
        if (events_is_counter(&events->list[i]) && !check_event(events, i, &by_papi, err))
            return false;
        if (by_papi)
            names[count++] = events->list[i].argument;
        i += events->count == before;
    }
    if (count < 2)
        return true;
    const struct trial together = trial_run(names, count, false);
    return together.verdict == TRIAL_WORKS ||
           error_set(err,
                     "these events work alone but not together: %s\nmeasure them in separate runs",
                     together.cause);
}

static void list_events(const char *title, const char *marks, const char *without_any)
{
    static char *catalogue; /* trying every event takes a while */
    if (!catalogue)
        catalogue = full_catalogue();
    char *copy = memory_string(catalogue);
    size_t count;
    const char **names = catalogue_names(copy, marks, &count);
    printf("    %s\n", count ? title : without_any);
    for (size_t i = 0; i < count; i++)
        printf("        %s\n", names[i]);
    free(names);
    free(copy);
}

void counters_list_sampled(void)
{
    const char *cycles = DEFAULT_COUNTER;
    const struct trial trial = try_event(cycles, true, false, &(bool){ false });
    if (trial.verdict != TRIAL_WORKS)
        printf("    hardware events do not work, and %s falls back to CPU time:\n    %s\n", cycles,
               cause_of(&trial));
    list_events("these can be sampled here:", "+", "no event can be sampled here");
}

void counters_list_read(void)
{
    list_events("reads the events that hwc can sample, and these:", "=",
                "reads the events that hwc can sample");
}
