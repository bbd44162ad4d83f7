#include "measure/events.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/memory.h"
#include "common/text.h"
#include "measure/counters.h"
#include "measure/gpu.h"
#include "measure/kernel_events.h"
#include "measure/plugin_check.h"
#include "measure/shared/settings.h"

#define SEPARATORS " ;\t\n"

enum { MOST_MPI_DEPTH = 4096, MOST_POLLS = 100, MOST_BYTES = 1 << 30 };

/* The launcher's side of a collector; measure/runtime/collector.h has the other. */
struct collector_rules {
    const char *name, *usage, *summary;
    const char *default_argument; /* if it takes counters: A,B is one event for each */
    /* What is wrong with the event as written, or NULL. */
    const char *(*vet)(const struct tview_event *event);
    void (*print_state)(void);
    const char *library; /* if it is not in the runtime */
    bool counts_calls, needs_trace;
    enum log_family family; /* of one that counts calls */
};

static const char too_often[] = "the highest rate is 20000 samples a second";

static const char *vet_timer(const struct tview_event *event)
{
    if (*event->argument)
        return "it takes no argument; a rate is written after @";
    return event->rate > MAX_HERTZ ? too_often : NULL;
}

static void print_timer(void)
{
    const char *refusal = kernel_refusal();
    if (refusal)
        printf("    works on kernel ticks only, usually 250 a second:\n    %s\n", refusal);
    else
        puts("    works");
}

static const char *vet_hwc(const struct tview_event *event)
{
    if (event->in_hertz && event->rate > MAX_HERTZ)
        return too_often;
    return event->rate > INT32_MAX ? "the largest threshold is 2147483647 events" : NULL;
}

static const char *vet_hwcsamp(const struct tview_event *event)
{
    return event->rate > MAX_HERTZ ? too_often : NULL;
}

static const char *vet_mpi(const struct tview_event *event)
{
    static const char word[] = "depth=";
    uint64_t depth;
    if (event->rate)
        return "it counts every call, and so takes no rate";
    return !*event->argument ||
                   (strncmp(event->argument, word, strlen(word)) == 0 &&
                    cli_number(event->argument + strlen(word), 1, MOST_MPI_DEPTH, &depth))
               ? NULL
               : "its one argument is depth=N, with N from 1 to 4096";
}

static const char *vet_plain(const struct tview_event *event)
{
    return event->rate || *event->argument
               ? "it counts every call, and takes no argument and no rate"
               : NULL;
}

static const char *vet_mem(const struct tview_event *event)
{
    if (*event->argument && strcmp(event->argument, "sampled") != 0)
        return "its one argument is 'sampled'";
    if (event->rate && (!*event->argument || event->in_hertz))
        return "a rate is in bytes, as in mem:sampled@4096";
    return event->rate > MOST_BYTES ? "the largest rate is 1073741824 bytes" : NULL;
}

static const char *vet_sysmon(const struct tview_event *event)
{
    return *event->argument || event->rate > MOST_POLLS
               ? "it takes no argument, and polls at most 100 times a second"
               : NULL;
}

#define COUNTS(calls) .counts_calls = true, .family = (calls)

static const struct collector_rules collectors[] = {
    { "usertime", "[@HZ]", "call stacks on CPU time, user and system", .vet = vet_timer,
      .print_state = print_timer },
    { "pcsamp", "[@HZ]", "CPU time by instruction, without callers, at the least cost",
      .vet = vet_timer, .print_state = print_timer },
    { "walltime", "[@HZ]", "call stacks on elapsed time, blocked and asleep too", .vet = vet_timer,
      .print_state = print_timer },
    { "hwc", "[:EVENT,...][@N|@NHz]", "call stacks on the overflow of PAPI events",
      .default_argument = DEFAULT_COUNTER, .vet = vet_hwc, .print_state = counters_list_sampled },
    { "hwctime", "[:EVENT,...][@N|@NHz]", "another name for hwc",
      .default_argument = DEFAULT_COUNTER, .vet = vet_hwc },
    { "hwcsamp", "[:EVENT,...][@HZ]", "up to six PAPI events read on a timer, also as tracks",
      .default_argument = DEFAULT_COUNTER ",PAPI_TOT_INS", .vet = vet_hwcsamp,
      .print_state = counters_list_read },
    { "mpip", "[:depth=N]", "time, calls and bytes of MPI, by call path and by peer",
      .vet = vet_mpi, COUNTS(LOG_MPI) },
    { "mpi", "[:depth=N]", "the same, and each call with its times", .vet = vet_mpi,
      COUNTS(LOG_MPI), .needs_trace = true },
    { "mpit", "[:depth=N]", "the same, and each message's peer, tag and communicator",
      .vet = vet_mpi, COUNTS(LOG_MPI), .needs_trace = true },
    { "omptp", "", "OpenMP's regions, with each thread's work, waits and idle time",
      .vet = vet_plain, COUNTS(LOG_OPENMP) },
    { "cuda", "",
      "CUDA's kernels, copies and synchronisation, by the call path that asked for them",
      .vet = vet_plain, .print_state = gpu_print_state, COUNTS(LOG_CUDA), .needs_trace = true },
    { "mem", "[:sampled[@BYTES]]", "allocations, leaks and the high-water mark, by call path",
      .vet = vet_mem, .library = "libtview-mem.so", COUNTS(LOG_PLUGINS) },
    { "iop", "", "time, calls and bytes of I/O, by call path and by file", .vet = vet_plain,
      .library = "libtview-io.so", COUNTS(LOG_PLUGINS) },
    { "io", "", "the same, and each call with its times", .vet = vet_plain,
      .library = "libtview-io.so", COUNTS(LOG_PLUGINS), .needs_trace = true },
    { "iot", "", "the same, and each call's file, offset and result", .vet = vet_plain,
      .library = "libtview-io.so", COUNTS(LOG_PLUGINS), .needs_trace = true },
    { "pthreads", "", "waits for locks, conditions, barriers and threads, and who held the locks",
      .vet = vet_plain, .library = "libtview-pthreads.so", COUNTS(LOG_PLUGINS) },
    { "sysmon", "[@HZ]",
      "what each process uses, its threads' CPUs, and its host's memory, load and other processes",
      .vet = vet_sysmon, COUNTS(LOG_PLUGINS), .needs_trace = true },
};

/* NULL if none of ours has the first `length` letters as its name. */
static const struct collector_rules *find_collector(const char *name, size_t length)
{
    for (size_t i = 0; i < LENGTH(collectors); i++)
        if (strlen(collectors[i].name) == length && memcmp(collectors[i].name, name, length) == 0)
            return &collectors[i];
    return NULL;
}

/* What users of hpcrun will type, or NULL. */
static const char *equivalent_of(const char *name)
{
    static const char *const pairs[][2] = {
        { "CPUTIME", "usertime? A rate is in samples a second, as in usertime@200" },
        { "REALTIME", "walltime? A rate is in samples a second, as in walltime@200" },
        { "MEMLEAK", "mem?" },
        { "IO", "iop?" },
        { "omp", "omptp?" },
        { "openmp", "omptp?" },
        { "gpu=nvidia", "cuda?" },
        { "gpu=cuda", "cuda?" },
    };
    for (size_t i = 0; i < LENGTH(pairs); i++)
        if (strcasecmp(name, pairs[i][0]) == 0)
            return pairs[i][1];
    return NULL;
}

static bool refuse_unknown(const char *name, const char *text, struct error *err)
{
    const struct collector_rules *nearest = collectors;
    for (size_t i = 0; i < LENGTH(collectors); i++)
        if (text_distance(collectors[i].name, name) < text_distance(nearest->name, name))
            nearest = &collectors[i];
    error_format(err, "-e %s: there is no collector '%s'; ", text, name);
    if (equivalent_of(name)) {
        error_append(err, "did you mean %s", equivalent_of(name));
    } else if (strncmp(name, "PAPI_", 5) == 0 || strstr(text, "::") ||
               strcmp(name, "cycles") == 0) {
        error_append(err, "did you mean -e hwc:%s?", text);
    } else if (text_distance(nearest->name, name) <= strlen(name) / 2) {
        error_append(err, "did you mean %s?", nearest->name);
    } else {
        error_append(err, "the collectors are");
        for (size_t i = 0; i < LENGTH(collectors); i++)
            error_append(err, "%s %s", i ? "," : "", collectors[i].name);
    }
    return false;
}

/* A counter is measured once, whichever collector does it; and so is any other collector. */
static const char *identity_of(const struct tview_event *event)
{
    return events_is_counter(event) ? event->argument : event->collector;
}

static bool append(struct events *events, const struct tview_event *event, struct error *err)
{
    for (const struct tview_event *other = events->list; other < events->list + events->count;
         other++)
        if (events_is_counter(other) == events_is_counter(event) &&
            strcasecmp(identity_of(other), identity_of(event)) == 0)
            return error_set(err, "%s is given twice; name it once", identity_of(event));
    if (events->count == LOG_MAX_EVENTS)
        return error_set(err, "at most %d events can be measured in one run", LOG_MAX_EVENTS);
    events->list[events->count++] = *event;
    return true;
}

static bool has_library(const struct events *events, const char *library)
{
    for (unsigned i = 0; i < events->library_count; i++)
        if (strcmp(events->libraries[i], library) == 0)
            return true;
    return false;
}

static bool append_with_library(struct events *events, const struct tview_event *event,
                                const char *library, struct error *err)
{
    if (!append(events, event, err))
        return false;
    events->libraries[events->library_count++] = memory_string(library);
    return true;
}

/* The length of the path at its start, or 0 if it names no file. */
static size_t path_length(const char *text)
{
    const char *suffix = strstr(text, ".so");
    const size_t plain = strcspn(text, ":@");
    if (find_collector(text, plain))
        return 0;
    while (suffix && suffix[3] && !strchr(":@", suffix[3]))
        suffix = strstr(suffix + 1, ".so");
    return suffix ? (size_t)(suffix - text) + 3 : memchr(text, '/', plain) ? plain : 0;
}

static bool add_plugin(struct events *events, const char *text, size_t length, struct error *err)
{
    char *given = memory_printf("%.*s", (int)length, text),
         *rest = memory_printf("x%s", text + length), *path = NULL;
    struct tview_event event;
    struct error why;
    const char *fault = event_parse(&event, rest);
    if (!fault && !(path = plugin_check(given, &event, &why)))
        fault = why.text;
    if (!fault && find_collector(event.collector, strlen(event.collector)))
        fault = "its name is that of one of measure's own collectors";
    const bool ok = fault ? error_set(err, "-e %s: %s", text, fault)
                          : append_with_library(events, &event, path, err);
    free(path);
    free(rest);
    free(given);
    return ok;
}

bool events_add(struct events *events, const char *text, struct error *err)
{
    if (path_length(text))
        return add_plugin(events, text, path_length(text), err);
    struct tview_event event;
    const char *fault = event_parse(&event, text);
    if (fault)
        return error_set(err, "-e %s: %s", text, fault);
    const struct collector_rules *rules = find_collector(event.collector, strlen(event.collector));
    if (!rules)
        return refuse_unknown(event.collector, text, err);
    if ((fault = rules->vet(&event)))
        return error_set(err, "-e %s: %s", text, fault);
    if (rules->vet == vet_mpi && events_find_mpi(events))
        return error_set(
            err, "-e %s: name only one of mpip, mpi and mpit; each has all of those before it",
            text);
    const struct tview_event *read = events_find(events, "hwcsamp");
    if (rules->vet == vet_hwcsamp && read && read->rate != event.rate)
        return error_set(err, "-e %s: hwcsamp reads all its events together; give them one rate",
                         text);
    if (rules->library && has_library(events, rules->library) && !events_find(events, rules->name))
        return error_set(
            err, "-e %s: name only one of iop, io and iot; each has all of those before it", text);
    if (rules->library)
        return append_with_library(events, &event, rules->library, err);
    if (!rules->default_argument)
        return append(events, &event, err);
    if (!*event.argument)
        snprintf(event.argument, sizeof event.argument, "%s", rules->default_argument);
    struct tview_event part = event;
    for (char *rest = event.argument, *name; (name = strsep(&rest, ","));) {
        snprintf(part.argument, sizeof part.argument, "%s", name);
        if (!*name)
            return error_set(err, "-e %s: an event's name is missing beside a comma", text);
        if (!append(events, &part, err))
            return false;
    }
    return true;
}

bool events_add_list(struct events *events, const char *list, struct error *err)
{
    char *word = memory_new(strlen(list) + 1, 1);
    bool ok = true;
    while (ok && *(list += strspn(list, SEPARATORS))) {
        char *end = word;
        for (; *list && !strchr(SEPARATORS, *list); *end++ = *list++)
            list += list[0] == '\\' && list[1];
        *end = '\0';
        ok = events_add(events, word, err);
    }
    free(word);
    return ok;
}

void events_free(struct events *events)
{
    while (events->library_count)
        free(events->libraries[--events->library_count]);
    buffer_free(&events->changes);
}

const struct tview_event *events_find(const struct events *events, const char *collector)
{
    for (unsigned i = 0; i < events->count; i++)
        if (strcmp(events->list[i].collector, collector) == 0)
            return &events->list[i];
    return NULL;
}

const struct tview_event *events_find_mpi(const struct events *events)
{
    for (unsigned i = 0; i < events->count; i++)
        if (events_family(&events->list[i]) == LOG_MPI)
            return &events->list[i];
    return NULL;
}

static const struct collector_rules *rules_of(const struct tview_event *event)
{
    static const struct collector_rules outside = { COUNTS(LOG_PLUGINS) };
    const struct collector_rules *own = find_collector(event->collector, strlen(event->collector));
    return own ? own : &outside;
}

bool events_is_counter(const struct tview_event *event)
{
    return rules_of(event)->default_argument;
}

enum log_family events_family(const struct tview_event *event)
{
    return rules_of(event)->counts_calls ? rules_of(event)->family : LOG_FAMILIES;
}

bool events_need_trace(const struct events *events)
{
    for (unsigned i = 0; i < events->count; i++)
        if (rules_of(&events->list[i])->needs_trace)
            return true;
    return false;
}

const char *events_metric(const struct events *events, const struct tview_event *event)
{
    if (strcmp(event->collector, "pcsamp") == 0 && events_find(events, "usertime"))
        return "pc time";
    return *event->argument                            ? event->argument
           : strcmp(event->collector, "walltime") == 0 ? "wall time"
                                                       : "cpu time";
}

/* Wall time and counts that are read on a timer mean little without the CPU time beside them. */
static bool complete(struct events *events, struct error *err)
{
    const struct tview_event *timed = events_find(events, "walltime");
    if (!timed)
        timed = events_find(events, "hwcsamp");
    return !timed || events_find(events, "usertime") ||
           append(events, &(struct tview_event){ .collector = "usertime", .rate = timed->rate },
                  err);
}

/* Samples show what ran between the calls of a trace. They come first, and so lead the views. */
static bool place_calls(struct events *events, struct error *err)
{
    struct tview_event counting[LOG_MAX_EVENTS];
    const bool is_traced = events->is_traced || events_need_trace(events);
    unsigned count = 0, kept = 0;
    for (unsigned i = 0; i < events->count; i++) {
        if (events_family(&events->list[i]) != LOG_FAMILIES) {
            counting[count++] = events->list[i];
        } else {
            events->list[kept] = events->list[i];
            events->encodings[kept++] = events->encodings[i];
        }
    }
    if (count && events->is_static)
        return error_set(err, "%s: works only in a dynamically linked program",
                         counting->collector);
    memset(events->encodings + kept, 0, count * sizeof *events->encodings);
    events->count = kept;
    bool ok =
        kept || !is_traced || append(events, &(struct tview_event){ .collector = "usertime" }, err);
    for (unsigned i = 0; ok && i < count; i++)
        ok = append(events, &counting[i], err);
    return ok;
}

/* The launcher may be on a host without a GPU, and start the program on others. */
static bool check_gpu(struct events *events, struct error *err)
{
    if (!events_find(events, "cuda"))
        return true;
    if (!gpu_has_collector())
        return error_set(err, "cuda: %s", gpu_obstacle());
    const char *obstacle = gpu_obstacle();
    if (obstacle && events->strict)
        return error_set(err, "cuda: %s\nwithout --strict, the rest is measured", obstacle);
    if ((events->lacks_gpu = obstacle))
        buffer_printf(&events->changes, "no GPU is measured on this host: %s\n", obstacle);
    return true;
}

bool events_check(struct events *events, struct error *err)
{
    return counters_check(events, err) && complete(events, err) && place_calls(events, err) &&
           check_gpu(events, err);
}

void events_export(const struct events *events)
{
    struct buffer names = { 0 }, encodings = { 0 };
    for (unsigned i = 0; i < events->count; i++) {
        char text[EVENT_TEXT_SIZE], encoding[ENCODING_TEXT_SIZE] = "-";
        event_format(&events->list[i], text);
        if (events->encodings[i].term_count)
            encoding_format(&events->encodings[i], encoding);
        buffer_printf(&names, "%s%s", i ? " " : "", text);
        buffer_printf(&encodings, "%s%s", i ? " " : "", encoding);
    }
    setenv(SETTING_EVENTS, buffer_text(&names), 1);
    setenv(SETTING_ENCODINGS, buffer_text(&encodings), 1);
    buffer_free(&names);
    buffer_free(&encodings);
}

void events_list(void)
{
    for (size_t i = 0; i < LENGTH(collectors); i++) {
        printf("%s%s%s\n    %s\n", i ? "\n" : "", collectors[i].name, collectors[i].usage,
               collectors[i].summary);
        if (collectors[i].print_state)
            collectors[i].print_state();
    }
}
