#include "measure/runtime/ticker.h"

#include "common/clock.h"
#include "measure/runtime/linkage.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/system.h"
#include "measure/runtime/thread.h"
#include "measure/shared/settings.h"
#include "measure/shared/task_clock.h"

/* The calling thread's tick-counted time: user plus system, and user alone. */
#define CLOCK_TICKS_ALL ((clockid_t)-4)
#define CLOCK_TICKS_USER ((clockid_t)-3)
#define GOLDEN_FRACTION UINT64_C(0x9e3779b97f4a7c15)

enum {
    EVERY_KERNEL_TICK_NS = 1000 * 1000,
    LONGEST_KERNEL_TICK_NS = 10 * 1000 * 1000,
    USUALLY_OWED_NS = 6 * 1000 * 1000,
    MOST_OWED_NS = 20 * 1000 * 1000, /* beyond this, waiting for a better place is less exact */
    LONGEST_SILENCE_NS = 3 * LONGEST_KERNEL_TICK_NS,
    MOST_ESTIMATES = 16,
    ALIGNED_PERIODS = 2,
    TICKS_AT_ONE_STEP = 24,
    THREADS_THAT_VARY = 16, /* each holds a descriptor */
    UNUSUAL_GAP_FACTOR = 8,
    RECENT_NS = 250 * 1000 * 1000,
    FIRST_TIMER_NS = 100 * 1000,
    SHORTEST_PERIOD_NS = 20 * 1000,
    /* A period is a little short of its round value, so as not to lock to a program's cycle. */
    DETUNED_SECOND_NS = 993820000,
};

static struct {
    tick_listener *call;
    uint64_t period;
} listeners[MAX_LISTENERS];

static size_t listener_count;
static uint64_t period; /* the shortest */
static void (*sharer)(struct sample *sample, int fd);
static bool can_interrupt;

static void hand_out(struct sample *sample, uint64_t weight, bool at_once)
{
    struct thread *thread = sample->thread;
    const uint64_t least = sample_least_gap(thread);
    for (size_t i = 0; i < listener_count; i++) {
        const uint64_t owed = thread->ticker.owed[i] += weight;
        const uint64_t due =
            at_once || listeners[i].period == period ? owed : owed - owed % listeners[i].period;
        if (sample->context && due && due < least) {
            if (least > 2 * listeners[i].period)
                process_note_once(NOTE_BACKED_OFF, "very deep stacks were sampled less often than "
                                                   "asked, and their samples weigh more");
        } else if (due) {
            thread->ticker.owed[i] -= due;
            listeners[i].call(sample, due);
        }
    }
}

/* The system time since the timer's previous tick, if that is most of the time since; else 0. */
static uint64_t time_in_kernel(struct ticker *ticker)
{
    const uint64_t user = clock_ns(CLOCK_TICKS_USER), all = clock_ns(CLOCK_TICKS_ALL);
    const uint64_t more = all - ticker->ticks_all, more_user = user - ticker->ticks_user;
    ticker->ticks_all = all;
    ticker->ticks_user = user;
    return more > 2 * more_user ? more - more_user : 0;
}

static bool open_task_clock(struct ticker *ticker, uint64_t first_period)
{
    const struct perf_event_attr attributes = task_clock_attributes(first_period);
    return counter_open(&ticker->task_clock, &attributes);
}

static void start_task_clock(struct ticker *ticker, bool at_usual_period)
{
    if (counter_has_descriptor(&ticker->task_clock))
        counter_enable(&ticker->task_clock, true);
    ticker->early_periods = at_usual_period ? ALIGNED_PERIODS + 1 : 0;
    ticker->step = period;
    if (at_usual_period && !ticker->varies)
        counter_drop_descriptor(&ticker->task_clock);
}

static void restart_task_clock(struct ticker *ticker)
{
    counter_close(&ticker->task_clock);
    if (open_task_clock(ticker, period))
        start_task_clock(ticker, true);
}

/*
 * A new period starts only when it is set, which is later than the tick was due. That would starve
 * the end of a brief thread, so the first few periods make up for the delay.
 */
static void end_early_period(struct ticker *ticker)
{
    uint64_t next = period;
    const bool is_last = ticker->early_periods++ >= ALIGNED_PERIODS;
    if (!is_last) {
        next -= (clock_ns(CLOCK_THREAD_CPUTIME_ID) - ticker->phase) % period;
        next = next < SHORTEST_PERIOD_NS ? SHORTEST_PERIOD_NS : next;
    }
    if (!counter_has_descriptor(&ticker->task_clock) ||
        !counter_set_period(&ticker->task_clock, next))
        restart_task_clock(ticker); /* the program closed it */
    else if (is_last && !ticker->varies)
        counter_drop_descriptor(&ticker->task_clock);
}

/* Any one step is a multiple of some program's cycle. Returns the step to the next tick. */
static uint64_t vary_step(struct ticker *ticker)
{
    static const unsigned thousandths[] = { 1073, 927, 1179, 821, 1031, 969, 1117, 883 };
    if (++ticker->ticks % TICKS_AT_ONE_STEP)
        return ticker->step;
    const size_t turn =
        ticker->ticks / TICKS_AT_ONE_STEP % (sizeof thousandths / sizeof *thousandths);
    const uint64_t next = period * thousandths[turn] / 1000;
    return counter_has_descriptor(&ticker->task_clock) &&
                   counter_set_period(&ticker->task_clock, next)
               ? next
               : ticker->step;
}

/* The part of what is owed that belongs to the place that this tick interrupted. */
static uint64_t weigh(const struct ticker *ticker, int64_t difference, uint64_t in_kernel)
{
    if (difference < (int64_t)period / 2)
        return 0;
    const uint64_t owed = (uint64_t)difference;
    if (!ticker->task_clock.page)
        return owed / period * period;
    /* Kernel ticks weigh about the same, whatever was owed by chance when each came. */
    const uint64_t share = in_kernel + period / 2;
    if (in_kernel)
        return (owed < share ? owed : share) / period * period;
    return owed > MOST_OWED_NS + 2 * period ? (owed - MOST_OWED_NS) / period * period
                                            : ticker->step;
}

/*
 * Kernel ticks can keep missing the kernel, when the program's cycle fits theirs or it runs only
 * briefly between sleeps. The places that they last hit then share what is owed beyond `allowed`,
 * but only those where the thread worked or waited as it does now.
 */
static void shed_debt(struct sample *now, uint64_t allowed)
{
    struct ticker *ticker = &now->thread->ticker;
    const size_t places = ticker->kernel_hits < KERNEL_PLACES ? ticker->kernel_hits : KERNEL_PLACES;
    const unsigned activity = sample_activity(now);
    for (size_t tried = 0;
         tried < places && (int64_t)now->cpu_time - ticker->charged >= (int64_t)(allowed + period);
         tried++) {
        struct kernel_hit *hit = &ticker->in_kernel[ticker->shares_given++ % places];
        if (hit->cpu_time <= ticker->forgotten)
            continue;
        if (hit->node_before && hit->node_before == now->thread->last_node)
            hit->cpu_time = now->cpu_time; /* the program is still in that phase */
        if (now->cpu_time - hit->cpu_time > RECENT_NS || hit->activity != activity)
            continue;
        struct sample guess = *now;
        guess.actual = now;
        guess.node = hit->node;
        guess.instruction = hit->instruction;
        ticker->charged += (int64_t)period;
        hand_out(&guess, period, false);
    }
}

/* After a long sleep a thread may do something else, unless such sleeps are its habit. */
static void notice_sleep(struct ticker *ticker, uint64_t now)
{
    const uint64_t gap = now - ticker->last_time;
    const bool is_unusual = gap > RECENT_NS && gap > UNUSUAL_GAP_FACTOR * ticker->last_gap;
    ticker->last_gap = gap;
    if (!is_unusual)
        return;
    ticker->forgotten = ticker->last_tick + ticker->step;
    /* The thread may have stayed in the kernel between its last tick and the sleep. */
    for (size_t i = 0; i < ticker->kernel_hits && i < KERNEL_PLACES; i++) {
        const struct kernel_hit *hit = &ticker->in_kernel[i];
        if (now - hit->time > RECENT_NS && hit->cpu_time > ticker->forgotten)
            ticker->forgotten = hit->cpu_time;
    }
}

static void tick(struct sample *sample, uint64_t in_kernel)
{
    struct ticker *ticker = &sample->thread->ticker;
    const uint64_t weight = weigh(ticker, (int64_t)sample->cpu_time - ticker->charged, in_kernel);
    if (!ticker->task_clock.page && !ticker->deferred && weight > 2 * period)
        process_note_once(NOTE_TICKS_ONLY,
                          "CPU time was sampled on kernel ticks, less often than "
                          "asked, because perf_event_open was refused or no descriptor was free");
    ticker->charged += (int64_t)weight;
    if (weight)
        hand_out(sample, weight, false);
}

static int64_t silence_before(const struct sample *now)
{
    return (int64_t)(now->cpu_time - now->thread->ticker.last_heard);
}

/*
 * If kernel ticks kept finding the thread in user code, for `user_time`, and yet the timer was
 * silent, the program had the signal blocked. That time does not belong where it is let in again.
 */
static bool writes_off_silence(const struct sample *now, uint64_t user_time)
{
    struct ticker *ticker = &now->thread->ticker;
    const int64_t silence = silence_before(now), owed = (int64_t)now->cpu_time - ticker->charged;
    /* The previous tick's own work kept it blocked too. */
    const int64_t least = LONGEST_SILENCE_NS + (int64_t)sample_least_gap(now->thread);
    const int64_t unseen = owed < silence ? owed : silence;
    if (!ticker->has_timer || (int64_t)user_time < least || unseen < least ||
        linkage_is_own_code(now->instruction))
        return false;
    process_note_once(NOTE_TICKS_BLOCKED, "the program blocked SIGURG by other means than "
                                          "sigprocmask, so some of its time was not sampled");
    struct sample sample = sample_at_times(now->thread, NULL, now->time, now->cpu_time);
    sample.marker = LOG_NOT_SAMPLED;
    sample.is_unplaced = true;
    ticker->charged += unseen;
    ticker->last_heard = now->cpu_time;
    hand_out(&sample, (uint64_t)unseen, false);
    return true;
}

static void tick_of_timer(struct sample *sample, uint64_t in_kernel)
{
    struct thread *thread = sample->thread;
    struct ticker *ticker = &thread->ticker;
    const uint32_t before = thread->last_node;
    sample->is_in_kernel = in_kernel;
    tick(sample, in_kernel);
    if (in_kernel)
        ticker->in_kernel[ticker->kernel_hits++ % KERNEL_PLACES] =
            (struct kernel_hit){ sample->cpu_time,
                                 sample->time,
                                 sample->instruction,
                                 thread->last_node ? sample_node(sample) : 0,
                                 before,
                                 sample_activity(sample) };
}

static void on_timer(struct thread *thread, const void *context)
{
    struct ticker *ticker = &thread->ticker;
    const uint64_t user_before = ticker->ticks_user, in_kernel = time_in_kernel(ticker);
    if (!ticker->has_timer)
        return;
    struct sample sample = sample_at(thread, context);
    if (!writes_off_silence(&sample, ticker->ticks_user - user_before) &&
        (!ticker->task_clock.page || in_kernel))
        tick_of_timer(&sample, in_kernel);
    ticker->last_heard = sample.cpu_time;
    if (ticker->deferred)
        restart_task_clock(ticker);
    ticker->deferred = false;
}

/*
 * Reading the CPU clock is a system call. If only about one period has passed since the task
 * clock's last tick, the thread has been running all the while, and that is worth more.
 */
static struct sample sample_at_tick(struct thread *thread, const void *context, bool is_task_clock)
{
    struct ticker *ticker = &thread->ticker;
    const uint64_t now = log_now(), step = ticker->step;
    const bool estimates = is_task_clock && !sharer && now - ticker->last_time < step + step / 4 &&
                           now - ticker->last_time > step - step / 4 &&
                           ++ticker->estimates < MOST_ESTIMATES;
    if (!estimates)
        ticker->estimates = 0;
    return estimates ? sample_at_times(thread, context, now, ticker->last_tick + step)
                     : sample_at(thread, context);
}

static void on_counter(struct thread *thread, const void *context, int fd)
{
    struct ticker *ticker = &thread->ticker;
    const bool is_task_clock = ticker->task_clock.page && fd == ticker->task_clock.fd;
    uint64_t next_step = ticker->step;
    /* At once, since the next period starts only when it is set. */
    if (is_task_clock && ticker->early_periods <= ALIGNED_PERIODS)
        end_early_period(ticker);
    else if (is_task_clock && ticker->varies)
        next_step = vary_step(ticker);
    struct sample sample = sample_at_tick(thread, context, is_task_clock);
    if (sharer)
        sharer(&sample, fd);
    /* Another counter's signal may have swallowed the task clock's. */
    if (!is_task_clock &&
        (!ticker->task_clock.page || sample.cpu_time - ticker->last_tick < ticker->step))
        return;
    notice_sleep(ticker, sample.time);
    if (silence_before(&sample) < LONGEST_SILENCE_NS ||
        !writes_off_silence(&sample, clock_ns(CLOCK_TICKS_USER) - ticker->ticks_user)) {
        shed_debt(&sample, USUALLY_OWED_NS + period);
        tick(&sample, 0);
    }
    ticker->last_tick = sample.cpu_time;
    ticker->last_time = sample.time;
    ticker->step = next_step;
}

static bool on_signal(struct thread *thread, siginfo_t *info, void *context)
{
    const bool from_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &period;
    /* A socket's SIGURG is SI_KERNEL, so POLL_IN is ours, if only a tick that came late. */
    const bool from_counter = info->si_code == POLL_IN;
    if (thread && from_timer)
        on_timer(thread, context);
    if (thread && from_counter)
        on_counter(thread, context, info->si_fd);
    return from_timer || from_counter;
}

void ticker_listen(tick_listener *listener, uint64_t hertz)
{
    const uint64_t own = DETUNED_SECOND_NS / (hertz && hertz <= MAX_HERTZ ? hertz : DEFAULT_HERTZ);
    if (listener_count == MAX_LISTENERS)
        return;
    listeners[listener_count].call = listener;
    listeners[listener_count++].period = own;
    period = !period || own < period ? own : period;
    can_interrupt |= timers_can_interrupt();
    signals_own(TICK_SIGNAL, on_signal);
}

void ticker_share_signal(void (*receiver)(struct sample *sample, int fd), bool skids)
{
    sharer = receiver;
    can_interrupt |= skids;
    signals_own(TICK_SIGNAL, on_signal);
}

bool ticker_can_interrupt(void)
{
    return can_interrupt;
}

static void start_timer(struct ticker *ticker, int kernel_id)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                              .sigev_signo = TICK_SIGNAL,
                              .sigev_value.sival_ptr = &period };
    event._sigev_un._tid = kernel_id;
    ticker->has_timer = SYSTEM(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &ticker->timer) == 0;
    const struct timespec every = { 0, EVERY_KERNEL_TICK_NS };
    const struct itimerspec setting = { .it_interval = every, .it_value = { 0, FIRST_TIMER_NS } };
    if (ticker->has_timer)
        SYSTEM(timer_settime, ticker->timer, 0, &setting, NULL);
}

bool ticker_plan(struct thread *thread)
{
    struct ticker *ticker = &thread->ticker;
    if (!ticker->lasted) /* no predecessor: spread the threads' phases evenly */
        ticker->carried =
            (uint64_t)((__uint128_t)(thread->number * GOLDEN_FRACTION) * period >> 64);
    /* Opening a clock takes longer than many threads do. This one may end before its first tick. */
    ticker->deferred = ticker->lasted && ticker->lasted * 3 / 2 < period - ticker->carried;
    return listener_count && !ticker->deferred;
}

void ticker_attach(struct thread *thread)
{
    struct ticker *ticker = &thread->ticker;
    if (!listener_count)
        return;
    if (!thread->number)
        *ticker = (struct ticker){ .ticks_user = clock_ns(CLOCK_TICKS_USER),
                                   .ticks_all = clock_ns(CLOCK_TICKS_ALL) };
    else
        ticker->ticks_user = ticker->ticks_all = 0;
    ticker->kernel_hits = ticker->forgotten = 0;
    ticker->varies = thread->number < THREADS_THAT_VARY;
    start_timer(ticker, thread->kernel_id);
    const uint64_t first = period - ticker->carried;
    ticker->deferred = ticker->deferred && ticker->has_timer;
    if (!ticker->deferred &&
        !open_task_clock(ticker, first < SHORTEST_PERIOD_NS ? SHORTEST_PERIOD_NS : first) &&
        !ticker->has_timer)
        process_note_once(NOTE_NO_CLOCK, "some threads were not sampled: the kernel refused them "
                                         "a timer (see ulimit -i)");
}

void ticker_start(struct thread *thread, uint64_t since)
{
    struct ticker *ticker = &thread->ticker;
    if (!listener_count)
        return;
    struct sample start = sample_without_stack(thread, LOG_STARTING);
    ticker->last_tick = ticker->last_heard = ticker->lasted = start.cpu_time;
    ticker->phase = start.cpu_time - ticker->carried;
    ticker->charged = (int64_t)ticker->phase;
    for (size_t i = 0; i < listener_count; i++)
        listeners[i].call(&start, since < start.cpu_time ? start.cpu_time - since : 0);
    start_task_clock(ticker, !ticker->carried);
}

uint64_t ticker_charged(const struct thread *thread)
{
    return listener_count ? (uint64_t)thread->ticker.charged : thread->cpu_time;
}

void ticker_settle(struct thread *thread, bool is_leaving)
{
    struct ticker *ticker = &thread->ticker;
    if (!listener_count)
        return;
    struct sample sample = sample_without_stack(thread, LOG_NOT_SAMPLED);
    const int64_t difference = (int64_t)sample.cpu_time - ticker->charged;
    const uint64_t owed = difference > 0 ? (uint64_t)difference : 0;
    ticker->carried = is_leaving ? owed % period : 0;
    if (is_leaving)
        ticker->lasted = sample.cpu_time - ticker->lasted + 1;
    /* The last sample would get more than its share: much at once, or a little in many threads. */
    if (is_leaving || owed > 2 * period)
        thread->last_node = 0;
    ticker->charged += (int64_t)owed;
    hand_out(&sample, owed - ticker->carried, !is_leaving);
}

void ticker_catch_up(struct thread *thread)
{
    struct ticker *ticker = &thread->ticker;
    if (!listener_count)
        return;
    struct sample sample = sample_without_stack(thread, LOG_NOT_SAMPLED);
    /* The next tick needs its part, or the code after each resumption would never be sampled. */
    const uint64_t kept = ticker->task_clock.page ? ticker->step : LONGEST_KERNEL_TICK_NS;
    const int64_t more = (int64_t)(sample.cpu_time - kept) - ticker->charged;
    const uint64_t owed = more > 0 ? (uint64_t)more / period * period : 0;
    if (owed > period)
        thread->last_node = 0;
    ticker->charged += (int64_t)owed;
    hand_out(&sample, owed, false);
}

void ticker_detach(struct thread *thread)
{
    struct ticker *ticker = &thread->ticker;
    counter_close(&ticker->task_clock);
    if (ticker->has_timer)
        SYSTEM(timer_delete, ticker->timer);
    ticker->has_timer = false;
}
