#include "measure/runtime/collector.h"

#include <string.h>

#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/thread.h"

static const struct collector *const collectors[COLLECTOR_COUNT] = {
#define X(name) &name##_collector,
    COLLECTORS(X)
#undef X
};

static bool in_use[COLLECTOR_COUNT];
static struct metric metrics[LOG_MAX_EVENTS];
static uint32_t metric_count;

static bool configure_event(const char *text, unsigned position)
{
    struct event event;
    if (position >= LOG_MAX_EVENTS || event_parse(&event, text))
        return false;
    for (int i = 0; i < COLLECTOR_COUNT; i++) {
        if (strcmp(collectors[i]->name, event.collector) == 0) {
            in_use[i] = true;
            collectors[i]->configure(&event, position);
            return true;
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

void collectors_define_metrics(struct thread *thread)
{
    for (uint32_t i = 0; i < metric_count; i++) {
        const struct metric *metric = &metrics[i];
        stream_define(&thread->stream, LOG_METRIC, (uint64_t[]){ i, metric->decimals }, 2,
                      (const char *[]){ metric->name, metric->unit, metric->description, NULL });
    }
}

void collectors_attach(struct thread *thread)
{
    memset(thread->collector_state, 0, sizeof thread->collector_state);
    for (int i = 0; i < COLLECTOR_COUNT; i++)
        if (in_use[i])
            collectors[i]->attach(thread);
}

void collectors_settle(struct thread *thread)
{
    for (int i = 0; i < COLLECTOR_COUNT; i++)
        if (in_use[i] && collectors[i]->settle)
            collectors[i]->settle(thread);
}

void collectors_silence(struct thread *thread, int signal)
{
    for (int i = 0; i < COLLECTOR_COUNT; i++)
        if (in_use[i])
            collectors[i]->silence(thread, signal);
}

void collectors_detach(struct thread *thread)
{
    for (int i = 0; i < COLLECTOR_COUNT; i++)
        if (in_use[i])
            collectors[i]->detach(thread);
}

void collectors_after_fork(void)
{
    for (int i = 0; i < COLLECTOR_COUNT; i++)
        if (in_use[i] && collectors[i]->after_fork)
            collectors[i]->after_fork();
}

uint32_t metric_declare(const struct metric *metric)
{
    metrics[metric_count] = *metric; /* one for each event */
    return metric_count++;
}

static bool record(struct thread *thread, struct charge *charge, uint64_t cpu_time)
{
    charge->time = log_now();
    charge->running = cpu_time - thread->cpu_time;
    thread->cpu_time = cpu_time;
    if (!stream_charge(&thread->stream, charge))
        return false;
    LOG_ADD(cpu_time, charge->running);
    __atomic_store_n(&log_header->end_time, charge->time, __ATOMIC_RELAXED);
    return true;
}

void sample_take(struct thread *thread, const void *context, uint32_t metric, uint64_t weight,
                 uint64_t cpu_time)
{
    struct charge charge = { LOG_SAMPLE, STREAM_NO_NODE, metric, weight, 0, 0 };
    if (!log_is_stopped()) {
        uint64_t registers[ARCH_REGISTERS];
        arch_registers(registers, context);
        unwind(&thread->unwinder, registers, &thread->stack);
        charge.node = stream_node(&thread->stream, &thread->stack);
    }
    if (record(thread, &charge, cpu_time)) {
        thread->last_node = charge.node;
        LOG_ADD(samples[metrics[metric].position], 1);
    } else {
        LOG_ADD(lost_samples, 1);
    }
}

/* All that is known of a thread without samples is the function that it was started in. */
static uint32_t unsampled_node(struct thread *thread)
{
    const uintptr_t routine = (uintptr_t)thread->routine;
    const struct module *module = routine && thread->number ? module_at(routine) : NULL;
    const uint32_t marker =
        stream_child(&thread->stream, 0, frame_make(LOG_MARKER_MODULE, LOG_NOT_SAMPLED));
    if (!module)
        return marker;
    return stream_child(&thread->stream, marker,
                        frame_make(module->number, routine - module->bias));
}

void sample_remainder(struct thread *thread, uint32_t metric, uint64_t weight, uint64_t cpu_time)
{
    const uint32_t node = thread->last_node ? thread->last_node : unsampled_node(thread);
    record(thread, &(struct charge){ LOG_REMAINDER, node, metric, weight, 0, 0 }, cpu_time);
}
