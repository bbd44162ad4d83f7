/* Pausing and resuming. Ticks go on while measuring is paused; their cost is dropped. */
#ifndef MEASURE_RUNTIME_CONTROL_H
#define MEASURE_RUNTIME_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

/* Reads the settings, and takes over the pause signal if there is one. */
void control_start(const char *folder);

/* In the child of a fork, whose log has a clock of its own. */
void control_forked(void);

/* Async-signal-safe. */
bool control_is_paused(void);
bool control_was_paused(void);
/* A clock that runs only while measuring is paused, read at a time of the log. */
uint64_t control_paused_time(uint64_t time);
void control_set_paused(bool paused);

#endif
