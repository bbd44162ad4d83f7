/*
 * usertime: call stacks on each thread's CPU time, user and system.
 *
 * Two sources tick. The task clock has the rate that was asked for, but is silent while the thread
 * is in the kernel. A CPU-time timer fires only on kernel ticks, but there too, and its signal
 * arrives as the system call returns. The thread's CPU clock keeps the account: each task clock
 * tick is charged one period, and the periods that it missed stay owed until a timer tick finds
 * the thread in the kernel. Where perf_event_open is forbidden, the timer takes all that is owed.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/shared/task_clock.h"

/* The calling thread's tick-counted time: user plus system, and user alone. */
#define CLOCK_TICKS_ALL ((clockid_t)-4)
#define CLOCK_TICKS_USER ((clockid_t)-3)

enum {
    EVERY_KERNEL_TICK_NS = 1000 * 1000,
    MOST_OWED_NS = 50 * 1000 * 1000, /* beyond this, waiting for a better place is less exact */
};

struct state {
    void *task_clock; /* its mapped page, which keeps it alive without a descriptor */
    int former_descriptor;
    int timer;
    bool has_timer, active;
    uint64_t charged; /* on the thread's CPU clock */
    uint64_t ticks_all, ticks_user;
};

_Static_assert(sizeof(struct state) <= COLLECTOR_STATE_SIZE, "fits the thread's slot");

static uint64_t period;
static uint32_t metric;

static struct state *state_of(struct thread *thread)
{
    return (struct state *)thread->collector_state[COLLECTOR_usertime];
}

/* Whether the time since the timer's previous tick went to the kernel. */
static bool was_in_kernel(struct state *state)
{
    const uint64_t user = clock_ns(CLOCK_TICKS_USER), all = clock_ns(CLOCK_TICKS_ALL);
    const bool in_kernel = all - state->ticks_all > 2 * (user - state->ticks_user);
    state->ticks_all = all;
    state->ticks_user = user;
    return in_kernel;
}

static void take_sample(struct thread *thread, bool from_timer, const void *context)
{
    struct state *state = state_of(thread);
    const bool settles = from_timer && (!state->task_clock || was_in_kernel(state));
    if (from_timer && !settles)
        return;
    const uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const int64_t owed = (int64_t)(now - state->charged);
    if (owed < (int64_t)period / 2)
        return;
    uint64_t periods = 1;
    if (!state->task_clock)
        periods = ((uint64_t)owed + period / 2) / period;
    else if (settles || (uint64_t)owed > MOST_OWED_NS + 4 * period)
        periods = (uint64_t)owed / period;
    if (!periods)
        return;
    if (!state->task_clock && periods > 1)
        process_note_once(NOTE_TICKS_ONLY, "CPU time was sampled on kernel ticks, less often than "
                                           "asked, because perf_event_open was refused");
    state->charged += periods * period;
    sample_take(thread, context, metric, periods * period, now);
}

static bool on_tick(struct thread *thread, siginfo_t *info, void *context)
{
    const bool from_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &period;
    /* A socket's SIGURG is SI_KERNEL, so POLL_IN without a thread is a tick that came late. */
    const bool from_task_clock =
        info->si_code == POLL_IN && (!thread || info->si_fd == state_of(thread)->former_descriptor);
    if (thread && state_of(thread)->active && (from_timer || from_task_clock))
        take_sample(thread, from_timer, context);
    return from_timer || from_task_clock;
}

static void configure(const struct event *event, unsigned position)
{
    period = NS_PER_S / (event->rate && event->rate <= MAX_HERTZ ? event->rate : DEFAULT_HERTZ);
    metric = metric_declare(&(struct metric){ .name = "cpu time",
                                              .unit = "s",
                                              .description = "user plus system CPU time",
                                              .decimals = 9,
                                              .position = position });
    signals_own(TICK_SIGNAL, on_tick);
}

static void start_task_clock(struct state *state, int kernel_id)
{
    const struct perf_event_attr attributes = task_clock_attributes(period);
    const long fd = SYSTEM(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return;
    const struct f_owner_ex owner = { F_OWNER_TID, kernel_id };
    const long page = SYSTEM(mmap, NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    if (page >= 0 && SYSTEM(fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
        SYSTEM(fcntl, fd, F_SETSIG, TICK_SIGNAL) == 0 && SYSTEM(fcntl, fd, F_SETFL, O_ASYNC) == 0 &&
        SYSTEM(ioctl, fd, PERF_EVENT_IOC_ENABLE, 0) == 0) {
        state->task_clock = (void *)page;
        state->former_descriptor = (int)fd;
    } else if (page >= 0) {
        SYSTEM(munmap, page, getpagesize());
    }
    SYSTEM(close, fd);
}

static void start_timer(struct state *state, int kernel_id)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                              .sigev_signo = TICK_SIGNAL,
                              .sigev_value.sival_ptr = &period };
    event._sigev_un._tid = kernel_id;
    state->has_timer = SYSTEM(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &state->timer) == 0;
    const uint64_t interval = state->task_clock ? EVERY_KERNEL_TICK_NS : period;
    const struct timespec every = { (time_t)(interval / NS_PER_S), (long)(interval % NS_PER_S) };
    const struct itimerspec setting = { .it_interval = every, .it_value = every };
    if (state->has_timer)
        SYSTEM(timer_settime, state->timer, 0, &setting, NULL);
    state->ticks_user = clock_ns(CLOCK_TICKS_USER);
    state->ticks_all = clock_ns(CLOCK_TICKS_ALL);
}

static void attach(struct thread *thread)
{
    struct state *state = state_of(thread);
    state->former_descriptor = -1;
    start_task_clock(state, thread->kernel_id);
    start_timer(state, thread->kernel_id);
    state->charged = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    state->active = state->task_clock || state->has_timer;
    if (!state->active)
        process_note_once(NOTE_NO_CLOCK, "some threads were not sampled: the kernel refused them "
                                         "a timer (see ulimit -i)");
}

static void settle(struct thread *thread)
{
    struct state *state = state_of(thread);
    const uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!state->active || now <= state->charged)
        return;
    sample_remainder(thread, metric, now - state->charged, now);
    state->charged = now;
}

static void detach(struct thread *thread)
{
    struct state *state = state_of(thread);
    if (state->task_clock)
        SYSTEM(munmap, state->task_clock, getpagesize());
    if (state->has_timer)
        SYSTEM(timer_delete, state->timer);
    *state = (struct state){ .former_descriptor = state->former_descriptor };
}

static void silence(struct thread *thread, int signal)
{
    if (signal == TICK_SIGNAL)
        detach(thread);
}

const struct collector usertime_collector = {
    .name = "usertime",
    .configure = configure,
    .attach = attach,
    .settle = settle,
    .silence = silence,
    .detach = detach,
};
