#include "common/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

enum { BAR_WIDTH = 20 };

static uint64_t next_draw;
static bool drawn, cancelled;
static progress_watcher *watching;

bool progress_show(const char *activity, uint64_t done, uint64_t total)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (!next_draw)
        next_draw = isatty(STDERR_FILENO) ? now + NS_PER_S / 3 : UINT64_MAX;
    if (cancelled || now < next_draw || !total || done > total)
        return !cancelled;
    next_draw = now + NS_PER_S / 10;
    const double share = (double)done / (double)total;
    if (watching)
        return !(cancelled = !watching(activity, share));
    fprintf(stderr, "\r%-22.22s [%-*.*s] %3.0f%%", activity, BAR_WIDTH, (int)(share * BAR_WIDTH),
            "####################", share * 100);
    return drawn = true;
}

void progress_clear(void)
{
    if (drawn)
        fprintf(stderr, "\r%*s\r", 30 + BAR_WIDTH, "");
    drawn = false;
}

void progress_watch(progress_watcher *watcher, unsigned patience_ms)
{
    watching = watcher;
    cancelled = false;
    next_draw = watcher ? clock_ns(CLOCK_MONOTONIC_COARSE) + patience_ms * (NS_PER_S / 1000) : 0;
}

bool progress_was_cancelled(void)
{
    return cancelled;
}
