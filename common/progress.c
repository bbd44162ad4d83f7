#include "common/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

enum { BAR_WIDTH = 20, FIRST_LINE_S = 3, BETWEEN_LINES_S = 10 };

static uint64_t next_draw, task_start;
static double stage_from, stage_to = 1;
static bool drawn, cancelled, in_lines;
static _Thread_local bool is_muted;
static progress_watcher *watching;

static void draw(const char *activity, double share, uint64_t now)
{
    char left[32] = "";
    const double seconds = (double)(now - task_start) / 1e9 * (1 - share) / share + 1;
    if (task_start && share >= 0.02)
        snprintf(left, sizeof left, seconds < 100 ? "%.0f s left" : "%.0f min left",
                 seconds < 100 ? seconds : seconds / 60);
    fprintf(stderr,
            in_lines ? "%-22.22s [%-*.*s] %3.0f%% %.14s\n" : "\r%-22.22s [%-*.*s] %3.0f%% %-14.14s",
            activity, BAR_WIDTH, (int)(share * BAR_WIDTH), "####################", share * 100,
            left);
    drawn = !in_lines;
}

bool progress_show(const char *activity, uint64_t done, uint64_t total)
{
    if (is_muted)
        return true;
    const uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (!next_draw)
        next_draw = isatty(STDERR_FILENO) ? now + NS_PER_S / 3 : UINT64_MAX;
    if (cancelled || now < next_draw || !total || done > total)
        return !cancelled;
    next_draw = now + (in_lines ? BETWEEN_LINES_S * NS_PER_S : NS_PER_S / 10);
    const double share = stage_from + (stage_to - stage_from) * (double)done / (double)total;
    if (watching)
        return !(cancelled = !watching(activity, share));
    draw(activity, share, now);
    return true;
}

void progress_stage(double from, double to)
{
    if (is_muted)
        return;
    if (from == 0)
        task_start = clock_ns(CLOCK_MONOTONIC_COARSE);
    stage_from = from;
    stage_to = to;
}

void progress_in_lines(void)
{
    if ((in_lines = !isatty(STDERR_FILENO)))
        next_draw = clock_ns(CLOCK_MONOTONIC_COARSE) + FIRST_LINE_S * NS_PER_S;
}

void progress_mute(void)
{
    is_muted = true;
}

void progress_clear(void)
{
    if (is_muted)
        return;
    if (drawn)
        fprintf(stderr, "\r%*s\r", 45 + BAR_WIDTH, "");
    drawn = false;
    task_start = 0;
    stage_from = 0;
    stage_to = 1;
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
