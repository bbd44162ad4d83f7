#include "measure/runtime/sample.h"

#include <string.h>

#include "common/clock.h"
#include "measure/runtime/control.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/regions.h"
#include "measure/runtime/thread.h"

static struct tview_metric metrics[LOG_MAX_METRICS];
static uint8_t positions[LOG_MAX_METRICS]; /* of the events that measure them */
static uint32_t declared;
static const struct stack_shaper *stack_shaper;

uint32_t metric_declare(const struct tview_metric *metric)
{
    metrics[declared] = *metric;
    positions[declared] = (uint8_t)collectors_position;
    return declared++;
}

bool metric_exists(const char *name)
{
    for (uint32_t i = 0; i < declared; i++)
        if (strcmp(metrics[i].name, name) == 0)
            return true;
    return false;
}

uint32_t metric_count(void)
{
    return declared;
}

void metrics_define(struct thread *thread)
{
    for (uint32_t i = 0; i < declared; i++) {
        const struct tview_metric *metric = &metrics[i];
        stream_define(&thread->stream, LOG_METRIC,
                      (uint64_t[]){ i, metric->decimals, metric->flags }, 3,
                      (const char *[]){ metric->name, metric->unit, metric->description, NULL });
    }
}

struct sample sample_at_times(struct thread *thread, const void *context, uint64_t time,
                              uint64_t cpu_time)
{
    return (struct sample){ .thread = thread,
                            .context = context,
                            .instruction = context ? arch_instruction(context) : 0,
                            .cpu_time = cpu_time,
                            .time = time };
}

struct sample sample_at(struct thread *thread, const void *context)
{
    const uint64_t cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return sample_at_times(thread, context, log_now(), cpu_time);
}

struct sample sample_without_stack(struct thread *thread, enum log_marker marker)
{
    struct sample sample = sample_at(thread, NULL);
    sample.marker = marker;
    return sample;
}

void sample_shape_with(const struct stack_shaper *shaper)
{
    stack_shaper = shaper;
}

unsigned sample_activity(const struct sample *sample)
{
    return stack_shaper ? stack_shaper->activity(sample->thread) : 0;
}

void sample_shape_only(struct thread *thread)
{
    if (stack_shaper)
        stack_shaper->shape(thread);
}

void sample_shape(struct thread *thread)
{
    regions_insert(thread);
    sample_shape_only(thread);
}

static uint32_t child_at(struct thread *thread, uint32_t parent, uintptr_t address)
{
    const struct module *module = module_at(address);
    return stream_child(&thread->stream, parent,
                        module ? frame_make(module->number, address - module->bias)
                               : frame_make(LOG_ANONYMOUS_MODULE, 0));
}

/* All that is known of a thread without samples is the function that it was started in. */
static uint32_t marked_node(struct thread *thread, enum log_marker marker)
{
    const bool in_routine = thread->number && thread->routine && marker == LOG_NOT_SAMPLED;
    const uint32_t parent = stack_shaper && stack_shaper->place_unsampled(thread)
                                ? stream_node(&thread->stream, &thread->stack)
                            : in_routine ? child_at(thread, 0, (uintptr_t)thread->routine)
                                         : 0;
    return stream_child(&thread->stream, parent, frame_make(LOG_MARKER_MODULE, marker));
}

/*
 * The runtime's frames are left out, so its work would look like that of the line that called it.
 * But a tick that arrives as it unblocks signals stands for what the program did before, such as
 * a fork.
 */
static bool is_measuring(const struct sample *sample)
{
    const uintptr_t before = sample->instruction - ARCH_SYSCALL_SIZE;
    if (sample->thread->stack.is_accounting ||
        (sample->thread->guest && sample->thread->guest->inside))
        return true;
    if (linkage_is_own_code(sample->instruction))
        return linkage_is_own_code(before) && !arch_is_syscall((const uint8_t *)before);
    const struct module *module = module_at(sample->instruction);
    return module && module->is_collector;
}

uint32_t sample_node(struct sample *sample)
{
    struct thread *thread = sample->thread;
    if (sample->node)
        return sample->node;
    if (log_is_stopped())
        return STREAM_NO_NODE;
    if (!sample->context) {
        const bool follows =
            sample->marker == LOG_NOT_SAMPLED && !sample->is_unplaced && thread->last_node;
        return sample->node = follows ? thread->last_node : marked_node(thread, sample->marker);
    }
    uint64_t registers[ARCH_REGISTERS];
    arch_registers(registers, sample->context);
    unwind(&thread->unwinder, registers, &thread->stack);
    guest_notice_stack(thread);
    sample_shape(thread);
    sample->node = stream_node(&thread->stream, &thread->stack);
    if (is_measuring(sample))
        sample->node = stream_child(&thread->stream, sample->node, marker_frame(LOG_MEASURING));
    if (sample->node != STREAM_NO_NODE)
        thread->last_node = sample->node;
    return sample->node;
}

uint64_t sample_least_gap(const struct thread *thread)
{
    enum { EFFORT_SHARE = 8 };
    return thread->stack.effort * EFFORT_SHARE;
}

static bool skips(const struct sample *sample)
{
    if (!control_is_paused())
        return false;
    sample->thread->cpu_time = sample->cpu_time; /* so that the trace shows the pause as idle */
    sample->thread->last_node = 0;
    return true;
}

static void record(const struct sample *sample, struct charge charge)
{
    struct thread *thread = sample->thread;
    charge.time = sample->time;
    charge.running = sample->cpu_time > thread->cpu_time ? sample->cpu_time - thread->cpu_time : 0;
    thread->cpu_time = sample->cpu_time;
    const bool counts = charge.kind != LOG_REMAINDER;
    if (!stream_charge(&thread->stream, &charge)) {
        LOG_ADD(lost_samples, counts);
        return;
    }
    LOG_ADD(cpu_time, charge.running);
    LOG_ADD(samples[positions[charge.metric]], counts);
    log_extend_to(charge.time);
}

static void charge_node(struct sample *sample, uint32_t node, uint32_t metric, uint64_t weight)
{
    record(sample, (struct charge){ .kind = sample->context ? LOG_SAMPLE : LOG_REMAINDER,
                                    .node = node,
                                    .metric = metric,
                                    .weight = weight });
}

void sample_charge(struct sample *sample, uint32_t metric, uint64_t weight)
{
    if (!skips(sample))
        charge_node(sample, sample_node(sample), metric, weight);
}

void sample_charge_instruction(struct sample *sample, uint32_t metric, uint64_t weight)
{
    if (skips(sample))
        return;
    charge_node(sample,
                sample->context ? child_at(sample->thread, 0, sample->instruction)
                                : marked_node(sample->thread, sample->marker),
                metric, weight);
}

void sample_charge_wait(struct sample *sample, uint32_t node, uint32_t metric, uint64_t weight)
{
    const uint32_t last = sample->thread->last_node;
    record(sample, (struct charge){ .kind = LOG_WAIT,
                                    .node = node,
                                    .metric = metric,
                                    .weight = weight,
                                    .running_node = last ? last : node });
}

uint32_t sample_stack_node(struct thread *thread, const void *function)
{
    return child_at(thread, stream_node(&thread->stream, &thread->stack), (uintptr_t)function);
}

struct call {
    struct thread *thread;
    const void *function;
    uint64_t registers[ARCH_REGISTERS];
    uint32_t node;
};

static void find_call_node(void *opaque)
{
    struct call *call = opaque;
    struct thread *thread = call->thread;
    thread_unwind(thread, &thread->unwinder, call->registers);
    sample_shape(thread);
    call->node = sample_stack_node(thread, call->function);
}

uint32_t sample_call_node(struct thread *thread, const void *function)
{
    struct call call = { .thread = thread, .function = function };
    arch_capture(call.registers);
    thread_work(thread, find_call_node, &call);
    return call.node;
}
