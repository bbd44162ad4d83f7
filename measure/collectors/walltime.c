/*
 * walltime: a thread's CPU time plus its time off the CPU.
 *
 * No signal ever wakes a sleeping thread. Time off the CPU is the wall clock less the thread's CPU
 * clock, and what is still to be charged of it goes to the blocking call that has just returned.
 * What a tick finds left over was spent elsewhere: if the thread never gave up the CPU of its own
 * accord it was preempted, which may happen anywhere, so the tick's stack takes it. Otherwise it
 * slept in a way that has no wrapper, somewhere below what the last two stacks have in common.
 */
#include <sys/resource.h>

#include "measure/runtime/control.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/waits.h"

enum { LEAST_WAIT_NS = 20 * 1000, LEAST_LEFTOVER_NS = 200 * 1000 };

struct state {
    int64_t charged; /* of the wall clock less the CPU clock */
    long sleeps;     /* voluntary context switches, when last looked at */
    struct log_state *slot;
    uintptr_t wait_frame; /* of the wrapper that filled the slot */
};

_Static_assert(sizeof(struct state) <= COLLECTOR_STATE_SIZE, "fits the thread's slot");

static uint32_t metric;

static struct state *state_of(struct thread *thread)
{
    return (struct state *)thread->collector_state[COLLECTOR_walltime];
}

static uint64_t uncharged(const struct sample *sample)
{
    const int64_t off =
        (int64_t)(sample->time - sample->cpu_time) - state_of(sample->thread)->charged;
    return off > 0 ? (uint64_t)off : 0;
}

static bool has_slept(struct state *state)
{
    struct rusage usage = { 0 };
    SYSTEM(getrusage, RUSAGE_THREAD, &usage);
    const bool slept = usage.ru_nvcsw != state->sleeps;
    state->sleeps = usage.ru_nvcsw;
    return slept;
}

static void charge_wait(struct sample *sample, uint32_t node, uint64_t weight)
{
    state_of(sample->thread)->charged += (int64_t)weight;
    if (weight)
        sample_charge_wait(sample, node, metric, weight);
}

/* Charges the call in the slot, and empties it. */
static void finish_call(struct sample *sample)
{
    struct state *state = state_of(sample->thread);
    const uint32_t node = state->slot->node;
    const uint64_t lasted = sample->time - state->slot->since, off = uncharged(sample);
    state->slot->node = 0;
    has_slept(state);
    charge_wait(sample, node, off < lasted ? off : lasted);
}

static void finish_call_now(void *thread)
{
    struct sample sample = sample_at(thread, NULL);
    if (state_of(thread)->slot->node)
        finish_call(&sample);
}

static uint32_t begin_call(struct thread *thread, const void *function)
{
    struct state *state = state_of(thread);
    if (!state->slot || log_is_stopped())
        return 0;
    if (state->slot->node) /* a signal handler interrupted that call, or jumped out of it */
        thread_work(thread, finish_call_now, thread);
    const uint32_t node = control_is_paused() ? STREAM_NO_NODE : sample_call_node(thread, function);
    if (node == STREAM_NO_NODE)
        return 0;
    state->wait_frame = (uintptr_t)__builtin_frame_address(0);
    state->slot->since = log_now();
    __atomic_store_n(&state->slot->node, node, __ATOMIC_RELEASE);
    return node;
}

static void end_call(struct thread *thread, uint32_t node)
{
    struct log_state *slot = state_of(thread)->slot;
    if (!slot)
        return;
    if (slot->node == node && log_now() - slot->since < LEAST_WAIT_NS) {
        slot->node = 0;
        return;
    }
    slot->node = node; /* a handler's own calls may have emptied the slot */
    thread_work(thread, finish_call_now, thread);
}

static bool is_still_in_call(const struct sample *sample)
{
    enum { WRAPPER_FRAME_SIZE = 256 };
    uint64_t registers[ARCH_REGISTERS];
    if (!sample->context)
        return false;
    arch_registers(registers, sample->context);
    const struct readable *stack = &sample->thread->unwinder.bounds;
    return registers[ARCH_SP] < state_of(sample->thread)->wait_frame + WRAPPER_FRAME_SIZE ||
           registers[ARCH_SP] >= stack->end;
}

static void charge_leftover(struct sample *sample)
{
    struct state *state = state_of(sample->thread);
    if (state->slot && state->slot->node) {
        if (is_still_in_call(sample))
            return;
        finish_call(sample);
    }
    const uint64_t off = uncharged(sample);
    if (off < LEAST_LEFTOVER_NS)
        return;
    if (control_is_paused()) {
        state->charged += (int64_t)off;
        return;
    }
    uint32_t node = sample_node(sample);
    if (has_slept(state))
        node = stream_child(&sample->thread->stream, sample->shared_node,
                            frame_make(LOG_MARKER_MODULE, LOG_BLOCKED));
    charge_wait(sample, node, off);
}

static void start_account(const struct sample *now)
{
    struct state *state = state_of(now->thread);
    state->charged = (int64_t)(now->time - now->cpu_time);
    has_slept(state);
}

static void on_tick(struct sample *sample, uint64_t weight)
{
    if (sample->context)
        charge_leftover(sample);
    else if (sample->marker == LOG_STARTING) /* opening the counters may have slept */
        start_account(sample);
    sample_charge(sample, metric, weight);
}

static void configure(const struct event *event, unsigned position)
{
    static const struct wait_observer observer = { begin_call, end_call };
    metric = metric_declare(&(struct metric){ .name = "wall time",
                                              .unit = "s",
                                              .description = "time running, blocked or asleep",
                                              .decimals = 9,
                                              .flags = LOG_METRIC_HAS_WAITS,
                                              .position = position });
    ticker_listen(on_tick, event->rate);
    waits_observe(&observer);
}

static void attach(struct thread *thread)
{
    struct state *state = state_of(thread);
    state->slot = stream_state(&thread->stream);
    if (state->slot)
        *state->slot = (struct log_state){ .thread = thread->number, .metric = metric };
}

static void settle(struct thread *thread)
{
    struct sample sample = sample_without_stack(thread, LOG_NOT_SAMPLED);
    charge_leftover(&sample);
}

const struct collector walltime_collector = {
    .names = { "walltime" },
    .configure = configure,
    .attach = attach,
    .settle = settle,
};
