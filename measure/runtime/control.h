/* Pausing and resuming. Ticks go on while measuring is paused; their cost is dropped. */
#ifndef MEASURE_RUNTIME_CONTROL_H
#define MEASURE_RUNTIME_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

struct thread;

/* Reads the settings, and takes over the pause signal if there is one. */
void control_start(const char *folder);

/* In the child of a fork, whose log has a clock of its own. */
void control_forked(void);

/* Async-signal-safe. */
bool control_is_paused(void);
bool control_was_paused(void);
/* A clock that runs only while measuring is paused, read at a time of the log. */
uint64_t control_paused_time(uint64_t time);
/* A number that grows with each pause and each resumption, and the log's time of the latest. */
uint64_t control_changes(void);
uint64_t control_changed_at(void);
void control_set_paused(bool paused);
/* Calls it after control_set_paused, maybe in a signal handler; not for the pause signal. */
void control_watch(void (*changed)(struct thread *thread));

#endif
