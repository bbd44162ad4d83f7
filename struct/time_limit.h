/* Cuts short a library's computation that an input can make endless. */
#ifndef STRUCT_TIME_LIMIT_H
#define STRUCT_TIME_LIMIT_H

#include <stdbool.h>

/*
 * Runs `work`, and jumps out of it after 20 ms of the thread's CPU time; then it is false. So the
 * work must take no lock, allocate nothing, and keep its state on the stack. Uses SIGVTALRM.
 */
bool time_limit_run(void (*work)(void *state), void *state);

#endif
