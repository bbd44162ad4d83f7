/* One progress bar on stderr: drawn only on a terminal, and only once work has taken a while. */
#ifndef COMMON_PROGRESS_H
#define COMMON_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Cheap enough to call per item. False once the work has been cancelled. */
bool progress_show(const char *activity, uint64_t done, uint64_t total);
/*
 * From now on what is shown is the part from `from` to `to` of a larger task, whose time left is
 * estimated. 0 begins the task, and progress_clear ends it.
 */
void progress_stage(double from, double to);
/* Where stderr is a launcher's pipe: a line every few seconds takes the place of the bar. */
void progress_in_lines(void);
/* For a thread that helps: its calls of all these do nothing. */
void progress_mute(void);
/* Erases the bar, if one is drawn. */
void progress_clear(void);

/* For a loop over very many items, all of them quick. */
static inline bool progress_step(const char *activity, uint64_t done, uint64_t total)
{
    return done % 4096 || progress_show(activity, done, total);
}

/* Takes the place of the bar. If it returns false, the work ends early, with a result that is
 * wrong. */
typedef bool progress_watcher(const char *activity, double share);
/* Begins a piece of work, of which the watcher hears after `patience_ms`. */
void progress_watch(progress_watcher *watcher, unsigned patience_ms);
bool progress_was_cancelled(void);

#endif
