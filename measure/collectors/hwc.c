/*
 * hwc and hwctime: call stacks on the overflow of counters.
 *
 * Overflows that coincide give one signal, so every signal looks at every counter, and a sample
 * weighs the whole periods that its counter has gained. To reach a frequency, the period is
 * adjusted as the thread runs.
 */
#include "common/clock.h"
#include "measure/collectors/counted_event.h"
#include "measure/runtime/thread.h"

enum {
    FIRST_SOFTWARE_PERIOD = 1,
    FIRST_HARDWARE_PERIOD = 20011,
    WINDOW_SAMPLES = 8, /* between adjustments of the period */
    LARGEST_STEP = 16,
    DEEP_STACK_GAP_NS = 50 * 1000,
};

static struct sampled_event {
    struct counted_event counted;
    uint64_t threshold; /* 0 if the period adapts */
    uint64_t interval;  /* the CPU time wanted between samples if it does */
} events[LOG_MAX_EVENTS];

static size_t event_count;

struct channel {
    struct counter counter;
    uint64_t period, charged;
    uint64_t held_back, last_sample; /* while stacks are too deep to walk at every overflow */
    uint64_t window_start, window_samples;
};

_Static_assert(LOG_MAX_EVENTS * sizeof(struct channel) <= COLLECTOR_STATE_SIZE, "fits its slot");

static struct channel *channels_of(struct thread *thread)
{
    return (struct channel *)thread->collector_state[COLLECTOR_hwc];
}

static bool is_software(const struct sampled_event *event)
{
    return event->counted.encoding.terms[0].type == PERF_TYPE_SOFTWARE;
}

static void open_channel(struct channel *channel, const struct sampled_event *event)
{
    const struct perf_event_attr attributes =
        term_attributes(event->counted.encoding.terms, channel->period);
    channel->charged = 0;
    if (counter_open(&channel->counter, &attributes))
        counter_enable(&channel->counter, true);
    else
        counted_event_note_failure();
}

static void change_period(struct channel *channel, uint64_t period)
{
    const uint64_t old = channel->period, change = period > old ? period - old : old - period;
    if (change > old / 8 && counter_set_period(&channel->counter, period))
        channel->period = period;
}

static void adapt_period(struct channel *channel, const struct sampled_event *event, uint64_t now,
                         uint64_t least_gap)
{
    const uint64_t elapsed = now - channel->window_start + 1, old = channel->period,
                   interval = least_gap > event->interval ? least_gap : event->interval;
    if (channel->window_samples < WINDOW_SAMPLES && elapsed < WINDOW_SAMPLES * interval)
        return;
    const uint64_t least = is_software(event) ? 1 : LEAST_HARDWARE_PERIOD;
    uint64_t period = (uint64_t)((__uint128_t)old * channel->window_samples * interval / elapsed);
    period = period > old * LARGEST_STEP ? old * LARGEST_STEP : period < least ? least : period;
    change_period(channel, period);
    channel->window_samples = 0;
    channel->window_start = now;
}

/* What the counter has gained since it was last charged. */
static uint64_t gain(struct channel *channel, const struct sampled_event *event)
{
    uint64_t count;
    if (!channel->counter.page)
        return 0;
    if (!counter_has_descriptor(&channel->counter)) { /* the program closed it */
        counter_close(&channel->counter);
        open_channel(channel, event);
        return 0;
    }
    if (!counter_read(&channel->counter, &count)) {
        counted_event_note_failure();
        return 0;
    }
    /* A clock counts in the kernel too, but overflows only outside it. */
    if (encoding_is_clock(&event->counted.encoding) && count > channel->charged + channel->period)
        channel->charged +=
            (count - channel->charged) / channel->period * channel->period - channel->period;
    return count > channel->charged ? count - channel->charged : 0;
}

static void look_at(struct sample *sample, size_t i, bool signalled)
{
    struct channel *channel = &channels_of(sample->thread)[i];
    const uint64_t gained = gain(channel, &events[i]);
    const uint64_t whole = gained / channel->period;
    const uint64_t periods = whole ? whole : signalled && gained > channel->period / 2;
    if (!periods)
        return;
    channel->charged += periods * channel->period;
    channel->held_back += periods * channel->period;
    channel
        ->window_samples++; /* also one that is held back, or the period would only ever shrink */
    const uint64_t least = sample_least_gap(sample->thread);
    if (least > DEEP_STACK_GAP_NS && sample->cpu_time - channel->last_sample < least)
        return;
    counter_enable(&channel->counter, false); /* our own work must not bring the next overflow */
    sample_charge(sample, events[i].counted.metric, channel->held_back);
    channel->held_back = 0;
    channel->last_sample = sample->cpu_time;
    const bool is_clock = encoding_is_clock(&events[i].counted.encoding);
    if (!events[i].threshold)
        adapt_period(channel, &events[i], sample->cpu_time, least);
    else if (is_clock) /* spare a deep stack the signals too */
        change_period(channel, least > events[i].threshold ? least : events[i].threshold);
    counter_enable(&channel->counter, true);
}

static void on_overflow(struct sample *sample, int fd)
{
    for (size_t i = 0; i < event_count; i++)
        look_at(sample, i, channels_of(sample->thread)[i].counter.fd == fd);
}

static const char *start(const struct tview_host *host, const struct tview_event *event)
{
    (void)host;
    struct sampled_event *sampled = &events[event_count];
    if (!counted_event_configure(&sampled->counted, event,
                                 "sampled on overflow, in user mode only"))
        return NULL;
    event_count++;
    sampled->interval = NS_PER_S / (event->in_hertz ? event->rate : DEFAULT_HERTZ);
    sampled->threshold = event->rate && !event->in_hertz                 ? event->rate
                         : encoding_is_clock(&sampled->counted.encoding) ? sampled->interval
                                                                         : 0;
    ticker_share_signal(on_overflow, !is_software(sampled));
    return NULL;
}

static void attach(void)
{
    struct thread *thread = thread_self;
    for (size_t i = 0; i < event_count; i++) {
        struct channel *channel = &channels_of(thread)[i];
        channel->period = events[i].threshold       ? events[i].threshold
                          : is_software(&events[i]) ? FIRST_SOFTWARE_PERIOD
                                                    : FIRST_HARDWARE_PERIOD;
        channel->window_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        open_channel(channel, &events[i]);
    }
}

/* The last function to reach a threshold may have a period from before it, and gets no second. */
static void settle(void)
{
    struct thread *thread = thread_self;
    struct sample latest = sample_without_stack(thread, LOG_NOT_SAMPLED), nowhere = latest;
    nowhere.is_unplaced = true;
    for (size_t i = 0; i < event_count; i++) {
        struct channel *channel = &channels_of(thread)[i];
        const bool is_fixed =
            events[i].threshold && !encoding_is_clock(&events[i].counted.encoding);
        const uint64_t gained = gain(channel, &events[i]), unplaced = is_fixed ? gained : 0,
                       rest = gained - unplaced + channel->held_back;
        channel->charged += gained;
        channel->held_back = 0;
        if (rest)
            sample_charge(&latest, events[i].counted.metric, rest);
        if (unplaced)
            sample_charge(&nowhere, events[i].counted.metric, unplaced);
    }
}

static void detach(void)
{
    struct thread *thread = thread_self;
    for (size_t i = 0; i < event_count; i++)
        counter_close(&channels_of(thread)[i].counter);
}

static void disown(struct thread *thread)
{
    for (size_t i = 0; i < event_count; i++)
        counter_drop_descriptor(&channels_of(thread)[i].counter);
}

static void forked(void)
{
    thread_visit_all(disown);
}

const struct tview_collector hwc_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "hwc",
    .start = start,
    .attach = attach,
    .settle = settle,
    .detach = detach,
    .forked = forked,
};
