/*
 * hwc: call stacks on the overflow of PAPI events, with one event set per thread.
 *
 * PAPI expects to own a signal and some descriptors, in a program that knows of neither. So its
 * handler is never installed: ours calls it, on our stack. Its descriptors are moved high as it
 * opens them, and verified before PAPI gets to use them again.
 *
 * PAPI has only fixed thresholds. To reach a frequency, the kernel's period is adjusted as the
 * thread runs, and each sample weighs the period that led to it.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/wrap.h"
#include "measure/shared/papi.h"

enum {
    FIRST_SOFTWARE_PERIOD = 1,
    FIRST_HARDWARE_PERIOD = 20011,
    WINDOW_SAMPLES = 8, /* between adjustments of the period */
    LARGEST_STEP = 16,
    TRACKED_DESCRIPTORS = 4096,
};

static struct counter {
    char name[sizeof((struct event *)NULL)->argument];
    char description[PAPI_MAX_STR_LEN * 2];
    int code;
    uint32_t metric;
    uint64_t threshold; /* 0 if the period adapts */
    uint64_t interval;  /* the CPU time wanted between samples if it does */
} counters[LOG_MAX_EVENTS];

static int counter_count;

struct state {
    bool opening; /* PAPI is being called to set this thread up */
    bool running;
    int event_set;
    int opened;  /* descriptors since the latest call to PAPI */
    int current; /* the counter whose overflow is being dispatched */
    struct channel {
        int fd;
        bool is_software;
        uint32_t window_samples;
        uint64_t id, period, window_start;
    } channels[LOG_MAX_EVENTS];
};

_Static_assert(sizeof(struct state) <= COLLECTOR_STATE_SIZE, "fits the thread's slot");

static struct papi papi;
static bool usable;
static int papi_signal;
static void (*papi_handler)(int, siginfo_t *, void *);
static _Atomic uint64_t descriptor_ids[TRACKED_DESCRIPTORS]; /* for a forked child to close */

static struct state *state_of(struct thread *thread)
{
    return (struct state *)thread->collector_state[COLLECTOR_hwc];
}

static bool is_counter(int fd, uint64_t expected_id)
{
    uint64_t id = 0;
    return SYSTEM(ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0 && id == expected_id;
}

/* PAPI opens all of a set's events anew, in order, whenever one of them changes. */
static int adopt_descriptor(struct state *state, int fd, const struct perf_event_attr *attributes)
{
    if (state->opened == LOG_MAX_EVENTS)
        return fd;
    struct channel *channel = &state->channels[state->opened++];
    channel->fd = system_move_high(fd);
    channel->is_software = attributes->type == PERF_TYPE_SOFTWARE;
    SYSTEM(ioctl, channel->fd, PERF_EVENT_IOC_ID, &channel->id);
    if (channel->fd < TRACKED_DESCRIPTORS)
        descriptor_ids[channel->fd] = channel->id;
    return channel->fd;
}

EXPORTED long syscall(long number, ...)
{
    long a[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    struct thread *thread = number == SYS_perf_event_open ? thread_self : NULL;
    if (!thread || !state_of(thread)->opening)
        return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    struct state *state = state_of(thread);
    if ((int)a[3] == -1) /* no group leader: the set starts over */
        state->opened = 0;
    const long fd = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    return fd < 0 ? fd : adopt_descriptor(state, (int)fd, (const struct perf_event_attr *)a[0]);
}

static void adapt_period(struct channel *channel, uint64_t interval, uint64_t now)
{
    const uint64_t elapsed = now - channel->window_start + 1;
    if (++channel->window_samples < WINDOW_SAMPLES && elapsed < WINDOW_SAMPLES * interval)
        return;
    const uint64_t old = channel->period;
    uint64_t period = (uint64_t)((__uint128_t)old * channel->window_samples * interval / elapsed);
    period = period > old * LARGEST_STEP ? old * LARGEST_STEP : period ? period : 1;
    const uint64_t change = period > old ? period - old : old - period;
    if (change > old / 8 && SYSTEM(ioctl, channel->fd, PERF_EVENT_IOC_PERIOD, &period) == 0)
        channel->period = period;
    channel->window_samples = 0;
    channel->window_start = now;
}

static void on_overflow(int event_set, void *address, long long vector, void *context)
{
    (void)event_set, (void)address, (void)vector;
    struct thread *thread = thread_self;
    struct state *state = state_of(thread);
    const struct counter *counter = &counters[state->current];
    struct channel *channel = &state->channels[state->current];
    const uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sample_take(thread, context, counter->metric, channel->period, now);
    if (!counter->threshold)
        adapt_period(channel, counter->interval, now);
}

static bool still_open(struct state *state)
{
    for (int i = 0; state->running && i < counter_count; i++) {
        if (!is_counter(state->channels[i].fd, state->channels[i].id)) {
            process_note_once(NOTE_COUNTER_CLOSED, "hwc stopped early on some threads, because "
                                                   "the program closed PAPI's descriptors");
            state->running = false;
        }
    }
    return state->running;
}

static bool on_tick(struct thread *thread, siginfo_t *info, void *context)
{
    if (info->si_code != POLL_IN && info->si_code != POLL_HUP)
        return false;
    if (!thread) /* it came late */
        return info->si_fd >= 0 && info->si_fd < TRACKED_DESCRIPTORS && descriptor_ids[info->si_fd];
    struct state *state = state_of(thread);
    for (state->current = 0; state->current < state->opened; state->current++) {
        if (state->channels[state->current].fd == info->si_fd) {
            if (still_open(state))
                papi_handler(info->si_signo, info, context);
            return true;
        }
    }
    return false;
}

static void receive_handler(int signal, const struct sigaction *action)
{
    if (!(action->sa_flags & SA_SIGINFO) || action->sa_handler == SIG_DFL)
        return;
    papi_signal = signal;
    papi_handler = action->sa_sigaction;
    signals_own(signal, on_tick);
}

static unsigned long thread_identity(void)
{
    return (unsigned long)SYSTEM(gettid);
}

static bool load(void)
{
    signals_intercept(receive_handler);
    const char *failure = papi_load(&papi);
    if (!failure && papi.thread_init(thread_identity) != PAPI_OK)
        failure = "PAPI_thread_init failed";
    if (failure)
        process_note("hwc measured nothing, since PAPI could not be loaded", failure);
    return !failure;
}

static void configure(const struct event *event, unsigned position)
{
    static bool tried;
    if (!tried)
        usable = load();
    tried = true;
    if (!usable)
        return;
    struct counter *counter = &counters[counter_count];
    static PAPI_event_info_t info;
    if (papi.event_name_to_code(event->argument, &counter->code) != PAPI_OK ||
        papi.get_event_info(counter->code, &info) != PAPI_OK) {
        process_note("an event is not available on every host", event->argument);
        return;
    }
    counter_count++;
    strcpy(counter->name, event->argument);
    snprintf(counter->description, sizeof counter->description, "%.200s", info.long_descr);
    const bool is_clock = papi_is_clock(counter->name);
    counter->interval = NS_PER_S / (event->in_hertz ? event->rate : DEFAULT_HERTZ);
    counter->threshold = event->rate && !event->in_hertz ? event->rate
                         : is_clock                      ? counter->interval
                                                         : 0;
    counter->metric = metric_declare(&(struct metric){ .name = counter->name,
                                                       .unit = is_clock ? "s" : "events",
                                                       .description = counter->description,
                                                       .decimals = is_clock ? 9 : 0,
                                                       .position = position });
}

static int start_counting(struct state *state)
{
    int result = papi.create_eventset(&state->event_set);
    for (int i = 0; result == PAPI_OK && i < counter_count; i++)
        result = papi.add_event(state->event_set, counters[i].code);
    for (int i = 0; result == PAPI_OK && i < counter_count; i++) {
        struct channel *channel = &state->channels[i];
        channel->period = counters[i].threshold  ? counters[i].threshold
                          : channel->is_software ? FIRST_SOFTWARE_PERIOD
                                                 : FIRST_HARDWARE_PERIOD;
        channel->window_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        result =
            papi.overflow(state->event_set, counters[i].code, (int)channel->period, 0, on_overflow);
    }
    if (result == PAPI_OK && (state->opened != counter_count || !papi_handler))
        result = PAPI_ENOSUPP;
    return result == PAPI_OK ? papi.start(state->event_set) : result;
}

static void release(struct state *state)
{
    if (state->event_set != PAPI_NULL) {
        papi.cleanup_eventset(state->event_set);
        papi.destroy_eventset(&state->event_set);
    }
    papi.unregister_thread();
    state->running = state->opening = false;
}

static void attach(struct thread *thread)
{
    struct state *state = state_of(thread);
    if (!usable || !counter_count)
        return;
    state->event_set = PAPI_NULL;
    state->opening = true;
    state->running = start_counting(state) == PAPI_OK;
    state->opening = false;
    if (!state->running) {
        process_note_once(NOTE_COUNTER_FAILED, "hwc missed some threads: PAPI could not start "
                                               "their counters (see ulimit -n and ulimit -l)");
        release(state);
    }
}

static void silence(struct thread *thread, int signal)
{
    struct state *state = state_of(thread);
    if (signal == papi_signal && still_open(state))
        SYSTEM(ioctl, state->channels[0].fd, PERF_EVENT_IOC_DISABLE, 0);
}

static void detach(struct thread *thread)
{
    struct state *state = state_of(thread);
    if (!still_open(state))
        return; /* PAPI would close descriptors that now are the program's */
    long long values[LOG_MAX_EVENTS];
    papi.stop(state->event_set, values);
    release(state);
}

/* PAPI's state describes the parent's counters, and stopping them would stop the parent's. */
static void after_fork(void)
{
    if (!usable)
        return;
    for (int fd = 0; fd < TRACKED_DESCRIPTORS; fd++) {
        if (descriptor_ids[fd] && is_counter(fd, descriptor_ids[fd]))
            SYSTEM(close, fd);
    }
    dlclose(papi.library);
    usable = load();
    for (int i = 0; usable && i < counter_count; i++)
        usable = papi.event_name_to_code(counters[i].name, &counters[i].code) == PAPI_OK;
}

const struct collector hwc_collector = {
    .name = "hwc",
    .configure = configure,
    .attach = attach,
    .silence = silence,
    .detach = detach,
    .after_fork = after_fork,
};
