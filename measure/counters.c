#include "measure/counters.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "measure/counter_trial.h"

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

/* Why no hardware event can work here, or NULL. The kernel knows better than PAPI's tables. */
static const char *hardware_refusal(void)
{
    const char *refusal = events_perf_refusal();
    if (refusal)
        return refusal;
    const struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
                                            .size = PERF_ATTR_SIZE_VER0,
                                            .config = PERF_COUNT_HW_CPU_CYCLES,
                                            .exclude_kernel = 1,
                                            .exclude_hv = 1 };
    const long fd = syscall(SYS_perf_event_open, &cycles, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return "this machine has no hardware counters, as is common in a virtual machine";
    close((int)fd);
    return NULL;
}

static const char *cause_of(const struct trial *trial)
{
    const char *refusal = trial->verdict == TRIAL_UNAVAILABLE ? hardware_refusal() : NULL;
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
static const char **catalogue_names(char *catalogue, bool usable_only, size_t *count)
{
    const char **names = memory_new(strlen(catalogue), sizeof *names);
    *count = 0;
    for (char *line; (line = strsep(&catalogue, "\n"));)
        if (*line == '+' || (*line && !usable_only))
            names[(*count)++] = line + 1;
    return names;
}

static void suggest(const char *wanted, bool is_unknown, struct error *err)
{
    char *catalogue = trial_catalogue(), *copy = memory_string(catalogue);
    size_t count;
    const char **names = catalogue_names(copy, false, &count);
    const char *meant = is_unknown && count ? take_nearest(names, &count, wanted) : NULL;
    if (meant && meant[-1] != '+' && distance_to(wanted, meant) <= 3)
        error_append(err, "\n%s exists, but %s", meant,
                     is_cycles(meant) ? "would fall back to CPU time here" : "does not work here");
    free(names);
    names = catalogue_names(catalogue, true, &count);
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
    struct event *event = &events->list[position];
    buffer_printf(&events->changes, "cpu time is measured instead of %s: %s\n", event->argument,
                  cause);
    for (unsigned i = 0; i < events->count; i++) {
        if (strcmp(events->list[i].collector, "usertime") == 0) {
            memmove(event, event + 1, (--events->count - position) * sizeof *event);
            return;
        }
    }
    uint64_t hertz = event->rate;
    if (hertz && !event->in_hertz)
        hertz = (TYPICAL_CYCLES_PER_S + hertz - 1) / hertz;
    *event =
        (struct event){ .collector = "usertime", .rate = hertz > MAX_HERTZ ? MAX_HERTZ : hertz };
}

static bool check_threshold(const struct event *event, bool counts_time, struct error *err)
{
    if (!counts_time || event->in_hertz || !event->rate || event->rate >= LEAST_TIME_THRESHOLD)
        return true;
    return error_set(err,
                     "hwc:%s@%" PRIu64 " asks for a sample every %" PRIu64
                     " events, which would stall the program\n"
                     "for that many samples a second write @%" PRIu64
                     "Hz; the least threshold is %d",
                     event->argument, event->rate, event->rate, event->rate, LEAST_TIME_THRESHOLD);
}

bool counters_check(struct events *events, struct error *err)
{
    const char *names[LOG_MAX_EVENTS];
    size_t count = 0;
    for (unsigned i = 0; i < events->count; i++) {
        const struct event *event = &events->list[i];
        if (strcmp(event->collector, "hwc") != 0)
            continue;
        const char *name = event->argument;
        const struct trial trial = trial_run(&name, 1);
        if (!check_threshold(event, trial.is_clock || is_cycles(name), err))
            return false;
        if (trial.verdict == TRIAL_WORKS) {
            names[count++] = name;
        } else if (!is_cycles(name)) {
            error_format(err, "hwc:%s: %s", name, cause_of(&trial));
            suggest(name, trial.verdict == TRIAL_UNKNOWN, err);
            return false;
        } else {
            const char *cause = hardware_refusal();
            if (events->strict)
                return error_set(err, "hwc:%s: %s\nwithout --strict, CPU time is measured instead",
                                 name, cause ? cause : trial.cause);
            const unsigned before = events->count;
            fall_back(events, i, cause ? cause : trial.cause);
            i -= before - events->count;
        }
    }
    if (count < 2)
        return true;
    const struct trial together = trial_run(names, count);
    return together.verdict == TRIAL_WORKS ||
           error_set(err,
                     "these hwc events work alone but not together: %s\n"
                     "measure them in separate runs",
                     together.cause);
}

void counters_list(void)
{
    const char *cycles = DEFAULT_COUNTER;
    const struct trial trial = trial_run(&cycles, 1);
    if (trial.verdict != TRIAL_WORKS)
        printf("    %s falls back to CPU time:\n    %s\n", cycles, cause_of(&trial));
    char *catalogue = trial_catalogue();
    size_t count;
    const char **names = catalogue_names(catalogue, true, &count);
    puts(count ? "    events that can be sampled here:" : "    no event can be sampled here");
    for (size_t i = 0; i < count; i++)
        printf("        %s\n", names[i]);
    free(names);
    free(catalogue);
}
