/* hwcsamp: counters that are read on each tick of CPU time, as metrics and as tracks over time. */
#include "measure/collectors/counted_event.h"
#include "measure/runtime/control.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"

enum { POINT_INTERVAL_NS = 10 * 1000 * 1000 };

static struct counted_event events[MAX_READ_EVENTS];
static size_t event_count;

struct state {
    struct reading {
        struct counter counters[MAX_TERMS];
        int64_t charged;
        uint64_t total; /* without pauses */
    } readings[MAX_READ_EVENTS];
    uint64_t next_point;
};

_Static_assert(sizeof(struct state) <= COLLECTOR_STATE_SIZE, "fits the thread's slot");

static struct state *state_of(struct thread *thread)
{
    return (struct state *)thread->collector_state[COLLECTOR_hwcsamp];
}

static void close_counters(struct reading *reading)
{
    for (size_t t = 0; t < MAX_TERMS; t++)
        counter_close(&reading->counters[t]);
}

static void open_counters(struct reading *reading, const struct encoding *encoding)
{
    reading->charged = 0;
    for (size_t t = 0; t < encoding->term_count; t++) {
        const struct perf_event_attr attributes = term_attributes(&encoding->terms[t], 0);
        if (!counter_open(&reading->counters[t], &attributes)) {
            counted_event_note_failure();
            close_counters(reading);
            return;
        }
        counter_enable(&reading->counters[t], true);
    }
}

static uint64_t gain(struct reading *reading, const struct encoding *encoding)
{
    int64_t sum = 0;
    for (size_t t = 0; t < encoding->term_count && reading->counters[t].id; t++) {
        uint64_t count;
        if (!counter_has_descriptor(&reading->counters[t])) { /* the program closed it */
            close_counters(reading);
            open_counters(reading, encoding);
            return 0;
        }
        if (!counter_read(&reading->counters[t], &count)) {
            counted_event_note_failure();
            return 0;
        }
        sum += (int64_t)count * encoding->terms[t].factor;
    }
    if (sum <= reading->charged) /* a difference of counters may step back a little */
        return 0;
    const uint64_t gained = (uint64_t)(sum - reading->charged);
    reading->charged = sum;
    return gained;
}

static void add_points(struct thread *thread, uint64_t time)
{
    struct state *state = state_of(thread);
    for (size_t i = 0; i < event_count; i++)
        stream_point(&thread->stream, events[i].metric, time, state->readings[i].total);
    state->next_point = time + POINT_INTERVAL_NS;
}

static bool is_in_system_call(const struct sample *sample)
{
    uint8_t code[ARCH_SYSCALL_SIZE];
    return sample->is_in_kernel &&
           system_read(code, sample->instruction - sizeof code, sizeof code) &&
           arch_is_syscall(code);
}

static void on_tick(struct sample *sample, uint64_t weight)
{
    (void)weight;
    struct state *state = state_of(sample->thread);
    uint64_t gained[MAX_READ_EVENTS] = { 0 };
    const bool only_clocks_count = is_in_system_call(sample);
    for (size_t i = 0; i < event_count; i++) /* all of them before any stack is walked */
        if (!only_clocks_count || encoding_is_clock(&events[i].encoding))
            gained[i] = gain(&state->readings[i], &events[i].encoding);
    for (size_t i = 0; i < event_count; i++) {
        state->readings[i].total += control_is_paused() ? 0 : gained[i];
        if (gained[i])
            sample_charge(sample_actual(sample), events[i].metric, gained[i]);
    }
    if (sample->time >= state->next_point)
        add_points(sample->thread, sample->time);
}

static const char *start(const struct tview_host *host, const struct tview_event *event)
{
    (void)host;
    if (event_count < MAX_READ_EVENTS &&
        counted_event_configure(&events[event_count], event, "read on a timer") && !event_count++)
        ticker_listen(on_tick, event->rate);
    return NULL;
}

static void attach(void)
{
    struct thread *thread = thread_self;
    add_points(thread, log_now());
    for (size_t i = 0; i < event_count; i++)
        open_counters(&state_of(thread)->readings[i], &events[i].encoding);
}

static void settle(void)
{
    struct thread *thread = thread_self;
    struct sample sample = sample_without_stack(thread, LOG_NOT_SAMPLED);
    state_of(thread)->next_point = 0;
    on_tick(&sample, 0);
}

static void detach(void)
{
    struct thread *thread = thread_self;
    for (size_t i = 0; i < event_count; i++)
        close_counters(&state_of(thread)->readings[i]);
}

static void disown(struct thread *thread)
{
    for (size_t i = 0; i < event_count; i++)
        for (size_t t = 0; t < MAX_TERMS; t++)
            counter_drop_descriptor(&state_of(thread)->readings[i].counters[t]);
}

static void forked(void)
{
    thread_visit_all(disown);
}

const struct tview_collector hwcsamp_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "hwcsamp",
    .start = start,
    .attach = attach,
    .settle = settle,
    .detach = detach,
    .forked = forked,
};
