/*
 * walltime: a thread's CPU time plus its time off the CPU.
 *
 * No signal ever wakes a sleeping thread. Time off the CPU is the wall clock less the thread's CPU
 * clock, and what is still to be charged of it goes to the blocking call that has just returned.
 * What a tick or the start of a wait finds left over was spent elsewhere: if the thread never gave
 * up the CPU of its own accord it was preempted, which may happen anywhere, so a sample takes it.
 * Otherwise it slept in a way that has no wrapper, probably below what all stacks have had in
 * common since nothing was left over.
 */
#include <sys/resource.h>

#include "measure/runtime/control.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/system.h"
#include "measure/runtime/table.h"
#include "measure/runtime/thread.h"
#include "measure/runtime/waits.h"

enum {
    LEAST_WAIT_NS = 20 * 1000,
    LEAST_LISTED_NS = 10 * 1000 * 1000,
    LEAST_LEFTOVER_NS = 200 * 1000,
    WALK_GAP_NS =
        40 * 1000, /* calls that follow more closely have their stack walked only if they wait */
};

struct state {
    int64_t charged; /* of off_time */
    long sleeps;     /* voluntary context switches, when last looked at */
    uint64_t looked; /* when nothing was last left over */
    struct log_state *slot;
    uint64_t call_start; /* 0 outside a blocking call */
    uintptr_t call_frame;
    uint64_t next_walk;
    uint64_t announced; /* when a wait began that another collector knows of; or 0 */
};

_Static_assert(sizeof(struct state) <= COLLECTOR_STATE_SIZE, "fits the thread's slot");

static const struct tview_table waits = {
    "waits",
    "each wait of 10 ms or more that has ended",
    .fields = { { .name = "call", .type = LOG_FIELD_NODE },
                { .name = "begin_s", .type = LOG_FIELD_TIME },
                { .name = "end_s", .type = LOG_FIELD_TIME },
                { .name = "time_s", .type = LOG_FIELD_AMOUNT, .unit = "s", .decimals = 9 } },
};

static uint32_t metric, table;

static struct state *state_of(struct thread *thread)
{
    return (struct state *)thread->collector_state[COLLECTOR_walltime];
}

/* Grows while the thread is off the CPU and measuring is on. */
static int64_t off_time(const struct sample *sample)
{
    return (int64_t)(sample->time - control_paused_time(sample->time) - sample->cpu_time);
}

static uint64_t uncharged(const struct sample *sample)
{
    const int64_t off = off_time(sample) - state_of(sample->thread)->charged;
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

static void end_look(const struct sample *sample)
{
    struct state *state = state_of(sample->thread);
    /* Running in a pause must not count against later waits. */
    if (control_is_paused() && off_time(sample) < state->charged)
        state->charged = off_time(sample);
    if (uncharged(sample) < LEAST_LEFTOVER_NS) {
        state->looked = sample->time;
        stream_share_from_here(&sample->thread->stream);
    }
}

static void charge_wait(struct sample *sample, uint32_t node, uint64_t weight)
{
    if (weight < LEAST_WAIT_NS / 4)
        return;
    state_of(sample->thread)->charged += (int64_t)weight;
    sample_charge_wait(sample, node, metric, weight);
    if (log_is_traced && weight >= LEAST_LISTED_NS && weight <= sample->time)
        table_add_row(
            sample->thread, table,
            (union cell[]){ { node }, { sample->time - weight }, { sample->time }, { weight } });
}

/* `has_stack`: one is walked for this moment, by the sample or just before it. */
static void charge_leftover(struct sample *sample, bool has_stack)
{
    const uint64_t off = uncharged(sample);
    if (off < LEAST_LEFTOVER_NS)
        return;
    struct stream *stream = &sample->thread->stream;
    uint32_t node = sample_node(sample);
    if (has_slept(state_of(sample->thread)))
        node = stream_child(stream, has_stack ? stream_shared_node(stream) : 0,
                            marker_frame(LOG_BLOCKED));
    charge_wait(sample, node, off);
}

struct look {
    struct thread *thread;
    bool has_stack;
};

static void look_now(void *opaque)
{
    const struct look *look = opaque;
    struct sample sample = sample_without_stack(look->thread, LOG_NOT_SAMPLED);
    charge_leftover(&sample, look->has_stack);
    end_look(&sample);
}

/* A wait may be spent running, and would then take time that the thread slept earlier. */
static void look_before_wait(struct thread *thread, uint64_t now, bool has_stack)
{
    if (now - state_of(thread)->looked >= LEAST_LEFTOVER_NS)
        thread_work(thread, look_now, &(struct look){ thread, has_stack });
}

/* Tells a reader of the log where the thread is, should it never come back. */
static void publish(struct state *state, uint32_t node, uint64_t since)
{
    state->slot->since = since;
    __atomic_store_n(&state->slot->node, node, __ATOMIC_RELEASE);
}

static void finish_call(struct sample *sample)
{
    struct state *state = state_of(sample->thread);
    const uint32_t node = state->slot->node;
    const uint64_t lasted = sample->time - state->call_start, off = uncharged(sample);
    state->call_start = 0;
    publish(state, 0, sample->time);
    if (!node)
        return;
    has_slept(state);
    charge_wait(sample, node, off < lasted ? off : lasted);
    end_look(sample);
}

static void finish_call_now(void *thread)
{
    struct sample sample = sample_at(thread, NULL);
    finish_call(&sample);
}

/* A thread spins before it sleeps, so the later part of the wait takes its share first. */
static void charge_announced(struct sample *sample)
{
    struct state *state = state_of(sample->thread);
    const struct log_state *slot = state->slot;
    const uint64_t now = sample->time, start = slot->since < now ? slot->since : now,
                   until = __atomic_load_n(&slot->until, __ATOMIC_RELAXED),
                   turn = !until || until > now ? now
                          : until > start       ? until
                                                : start,
                   off = uncharged(sample), later = off < now - turn ? off : now - turn;
    struct sample earlier = *sample;
    earlier.time = turn;
    if (off >= LEAST_WAIT_NS) {
        charge_wait(&earlier, slot->node, off - later < turn - start ? off - later : turn - start);
        charge_wait(sample, slot->next_node, later);
        has_slept(state);
    }
    end_look(sample);
    state->slot->since = now;
}

static void charge_announced_now(void *thread)
{
    struct sample sample = sample_at(thread, NULL);
    charge_announced(&sample);
}

static uint64_t *announce(struct thread *thread, uint32_t node, uint32_t next_node, uint64_t since)
{
    struct state *state = state_of(thread);
    if (!state->slot || (!node && !state->announced))
        return NULL;
    if (state->announced && since != state->announced &&
        log_now() - state->slot->since >= LEAST_WAIT_NS)
        thread_work(thread, charge_announced_now, thread);
    const uint64_t now = state->announced ? 0 : log_now();
    if (now && !state->call_start && now < since + LEAST_WAIT_NS)
        look_before_wait(thread, now, false);
    const uint64_t charged =
        state->announced && state->slot->since > since ? state->slot->since : since;
    state->announced = 0;
    state->slot->until = 0;
    state->slot->next_node = next_node ? next_node : node;
    publish(state, node, charged);
    __atomic_store_n(&state->announced, node ? since : 0, __ATOMIC_RELEASE);
    return &state->slot->until;
}

static uint32_t call_node(struct thread *thread, const void *function)
{
    const uint32_t node = log_is_stopped() || !process_is_measured()
                              ? STREAM_NO_NODE
                              : sample_call_node(thread, function);
    return node == STREAM_NO_NODE ? 0 : node;
}

static uint32_t begin_call(struct thread *thread, const void *function)
{
    struct state *state = state_of(thread);
    if (!state->slot || state->announced)
        return 0;
    /* A signal handler has interrupted that call, or jumped out of it. */
    if (state->call_start && state->slot->node && process_is_measured())
        thread_work(thread, finish_call_now, thread);
    const uint64_t now = log_now();
    const uint32_t node = now >= state->next_walk ? call_node(thread, function) : 0;
    if (node) {
        state->next_walk = now + WALK_GAP_NS + sample_least_gap(thread);
        look_before_wait(thread, now, true);
    }
    state->call_frame = (uintptr_t)__builtin_frame_address(0);
    state->call_start = now;
    publish(state, node, now);
    return node;
}

static void end_call(struct thread *thread, const void *function, uint32_t node)
{
    struct state *state = state_of(thread);
    if (!state->slot || state->announced)
        return;
    /* Without `call_start`, a handler's own calls came in between. */
    const uint64_t start = state->call_start ? state->call_start : state->slot->since;
    if (log_now() - start >= LEAST_WAIT_NS && (node || (node = call_node(thread, function)))) {
        state->call_start = start;
        publish(state, node, start);
        thread_work(thread, finish_call_now, thread);
        state->next_walk = 0;
    }
    state->call_start = 0;
    state->slot->node = 0;
}

static bool is_still_in_call(const struct sample *sample)
{
    enum { WRAPPER_FRAME_SIZE = 256 };
    uint64_t registers[ARCH_REGISTERS];
    if (!sample->context)
        return false;
    arch_registers(registers, sample->context);
    const struct readable *stack = &sample->thread->unwinder.bounds;
    return registers[ARCH_SP] < state_of(sample->thread)->call_frame + WRAPPER_FRAME_SIZE ||
           registers[ARCH_SP] >= stack->end;
}

static void charge_past(struct sample *sample)
{
    struct state *state = state_of(sample->thread);
    if (state->announced)
        charge_announced(sample);
    if (state->announced || (state->call_start && is_still_in_call(sample)))
        return;
    if (state->call_start)
        finish_call(sample);
    else if (state->slot)
        publish(state, 0, sample->time);
    charge_leftover(sample, sample->context);
}

static void on_tick(struct sample *sample, uint64_t weight)
{
    struct state *state = state_of(sample->thread);
    if (sample->context || sample->is_unplaced) {
        charge_past(sample_actual(sample));
    } else if (sample->marker == LOG_STARTING) { /* opening the counters may have slept */
        state->charged = off_time(sample);
        has_slept(state);
    }
    sample_charge(sample, metric, weight);
    end_look(sample);
}

static const char *start(const struct tview_host *host, const struct tview_event *event)
{
    (void)host;
    static const struct wait_observer observer = { begin_call, end_call, announce };
    metric =
        metric_declare(&(struct tview_metric){ .name = "wall time",
                                               .unit = "s",
                                               .description = "time running, blocked or asleep",
                                               .decimals = 9,
                                               .flags = LOG_METRIC_HAS_WAITS });
    table = table_declare(&waits);
    ticker_listen(on_tick, event->rate);
    waits_observer = &observer;
    return NULL;
}

static void attach(void)
{
    struct thread *thread = thread_self;
    struct state *state = state_of(thread);
    state->slot = stream_state(&thread->stream);
    if (state->slot)
        *state->slot = (struct log_state){
            .thread = thread->number, .metric = metric, .is_alive = 1, .since = log_now()
        };
}

static void settle(void)
{
    struct thread *thread = thread_self;
    struct sample sample = sample_without_stack(thread, LOG_NOT_SAMPLED);
    charge_past(&sample);
    end_look(&sample);
}

static void detach(void)
{
    struct thread *thread = thread_self;
    struct state *state = state_of(thread);
    if (state->slot)
        state->slot->is_alive = 0;
}

const struct tview_collector walltime_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "walltime",
    .start = start,
    .attach = attach,
    .settle = settle,
    .detach = detach,
};
