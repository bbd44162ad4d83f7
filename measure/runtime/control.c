#include "measure/runtime/control.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/signals.h"
#include "measure/runtime/thread.h"
#include "measure/shared/settings.h"

static struct log_toggles own_toggles, *toggles = &own_toggles;
static _Atomic uint64_t paused_at_no_toggles;

static uint64_t toggle_parity(void)
{
    return __atomic_load_n(&toggles->count, __ATOMIC_RELAXED) & 1;
}

/* The paused clock and the toggles' odd time, when paused_at_no_toggles was last set. */
static struct {
    uint64_t monotonic, paused, odd;
} origin;

static uint64_t odd_time(uint64_t now)
{
    return toggles->odd_time +
           (toggle_parity() && now > toggles->latest ? now - toggles->latest : 0);
}

uint64_t control_paused_time(uint64_t time)
{
    const uint64_t now = log_header->start_monotonic + time, odd = odd_time(now) - origin.odd;
    const int64_t more = (int64_t)(paused_at_no_toggles ? now - origin.monotonic - odd : odd);
    if (more > 0 && !log_header->was_paused)
        log_header->was_paused = 1;
    return origin.paused + (more > 0 ? (uint64_t)more : 0);
}

static void set_state(uint64_t at_no_toggles, uint64_t paused_time, uint64_t time)
{
    origin.monotonic = log_header->start_monotonic + time;
    origin.odd = odd_time(origin.monotonic);
    origin.paused = paused_time;
    paused_at_no_toggles = at_no_toggles;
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

bool control_is_paused(void)
{
    const bool paused = paused_at_no_toggles ^ toggle_parity();
    if (paused && !log_header->was_paused)
        log_header->was_paused = 1;
    return paused;
}

void control_set_paused(bool paused)
{
    struct thread *thread = thread_self;
    if (!process_is_measured() || paused == control_is_paused())
        return;
    if (thread && !thread->busy)
        collectors_settle(thread); /* so that the caller's own account changes exactly here */
    const uint64_t now = log_now();
    set_state(paused ^ toggle_parity(), control_paused_time(now), now);
}
