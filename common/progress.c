#include "common/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

enum { BAR_WIDTH = 20 };

static uint64_t next_draw;
static bool drawn;

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (!next_draw)
        next_draw = isatty(STDERR_FILENO) ? now + NS_PER_S / 3 : UINT64_MAX;
    if (now < next_draw || !total || done > total)
        return;
    next_draw = now + NS_PER_S / 10;
    const double share = (double)done / (double)total;
    fprintf(stderr, "\r%-22.22s [%-*.*s] %3.0f%%", activity, BAR_WIDTH, (int)(share * BAR_WIDTH),
            "####################", share * 100);
    drawn = true;
}

void progress_clear(void)
{
    if (drawn)
        fprintf(stderr, "\r%*s\r", 30 + BAR_WIDTH, "");
    drawn = false;
}
