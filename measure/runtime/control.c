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

static bool on_pause_signal(struct thread *thread, siginfo_t *info, void *context)
{
    (void)thread, (void)info, (void)context;
    toggles_count(toggles);
    return true;
}

void control_start(const char *folder)
{
    paused_at_no_toggles = setting_is_on(SETTING_PAUSED);
    const char *setting = getenv(SETTING_PAUSE_SIGNAL);
    const long number = setting ? strtol(setting, NULL, 10) : 0;
    if (number <= 0 || number > SIGRTMAX)
        return;
    struct log_toggles *shared = toggles_map(folder);
    if (shared)
        toggles = shared;
    signals_own((int)number, on_pause_signal);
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
    paused_at_no_toggles = paused ^ toggle_parity();
}
