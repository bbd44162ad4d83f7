#include "measure/runtime/control.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/thread.h"
#include "measure/shared/settings.h"

static struct log_toggles own_toggles, *toggles = &own_toggles;

static uint64_t toggle_parity(void)
{
    return __atomic_load_n(&toggles->count, __ATOMIC_RELAXED) & 1;
}

/*
 * The state that the program has asked for, and the clocks at that moment. Ticks read it at any
 * time, so a change is written elsewhere and then published.
 */
static struct origin {
    _Atomic uint64_t number, monotonic, paused, odd;
    _Atomic bool is_paused_at_no_toggles;
} origins[64];

static const struct origin *_Atomic latest = origins;
static void (*_Atomic watcher)(struct thread *thread);

static uint64_t odd_time(uint64_t now)
{
    return toggles->odd_time +
           (toggle_parity() && now > toggles->latest ? now - toggles->latest : 0);
}

static void note_pause(void)
{
    if (!control_was_paused())
        __atomic_store_n(&log_header->was_paused, 1, __ATOMIC_RELAXED);
}

uint64_t control_paused_time(uint64_t time)
{
    const struct origin *origin = latest;
    const uint64_t now = log_header->start_monotonic + time, odd = odd_time(now) - origin->odd;
    const int64_t more =
        (int64_t)(origin->is_paused_at_no_toggles ? now - origin->monotonic - odd : odd);
    if (more > 0)
        note_pause();
    return origin->paused + (more > 0 ? (uint64_t)more : 0);
}

static void set_state(bool is_paused_at_no_toggles, uint64_t paused_time, uint64_t time)
{
    static _Atomic unsigned changes;
    const unsigned number = ++changes;
    struct origin *origin = &origins[number % (sizeof origins / sizeof *origins)];
    origin->number = number;
    origin->monotonic = log_header->start_monotonic + time;
    origin->odd = odd_time(origin->monotonic);
    origin->paused = paused_time;
    origin->is_paused_at_no_toggles = is_paused_at_no_toggles;
    latest = origin;
}

static bool on_pause_signal(struct thread *thread, siginfo_t *info, void *context)
{
    (void)thread, (void)info, (void)context;
    toggles_count(toggles);
    return true;
}

void control_start(const char *folder)
{
    const char *setting = getenv(SETTING_PAUSE_SIGNAL);
    const long number = setting ? strtol(setting, NULL, 10) : 0;
    if (number > 0 && number <= SIGRTMAX) {
        struct log_toggles *shared = toggles_map(folder);
        toggles = shared ? shared : toggles;
        signals_own((int)number, on_pause_signal);
    }
    set_state(setting_is_on(SETTING_PAUSED), 0, log_now());
}

void control_forked(void)
{
    set_state(latest->is_paused_at_no_toggles, 0, log_now());
}

/* Another process may have had the signal, so the first to notice a change writes it down. */
static void note_change(bool paused)
{
    const uint64_t time = control_changed_at() | 1; /* never 0 */
    if (!paused)
        __atomic_store_n(&log_header->resumed_at, time, __ATOMIC_RELAXED);
    __atomic_store_n(&log_header->paused_at, paused ? time : 0, __ATOMIC_RELAXED);
}

bool control_is_paused(void)
{
    const bool paused = latest->is_paused_at_no_toggles ^ toggle_parity();
    if (paused != (__atomic_load_n(&log_header->paused_at, __ATOMIC_RELAXED) != 0))
        note_change(paused);
    if (paused)
        note_pause();
    return paused;
}

uint64_t control_changes(void)
{
    return latest->number + __atomic_load_n(&toggles->count, __ATOMIC_RELAXED);
}

uint64_t control_changed_at(void)
{
    const uint64_t asked = latest->monotonic,
                   toggled = __atomic_load_n(&toggles->latest, __ATOMIC_RELAXED);
    return (toggled > asked ? toggled : asked) - log_header->start_monotonic;
}

void control_watch(void (*changed)(struct thread *thread))
{
    watcher = changed;
}

bool control_was_paused(void)
{
    return __atomic_load_n(&log_header->was_paused, __ATOMIC_RELAXED);
}

void control_set_paused(bool paused)
{
    struct thread *thread = thread_self;
    if (!process_is_measured() || paused == control_is_paused())
        return;
    if (thread && !thread->busy)
        collectors_catch_up(thread);
    const uint64_t now = log_now();
    set_state(paused ^ toggle_parity(), control_paused_time(now), now);
    note_change(paused);
    if (watcher && thread && !thread->busy)
        watcher(thread);
}
