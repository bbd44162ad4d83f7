/*
 * Regions that a program or a collector names. Each is a frame in its thread's stacks, in the
 * innermost function that a stack has in common with the one at the region's begin.
 */
#ifndef MEASURE_RUNTIME_REGIONS_H
#define MEASURE_RUNTIME_REGIONS_H

#include <stdint.h>

struct thread;

/* While the process starts. */
void regions_declare(void);
/* Inside guest_enter. */
void regions_begin(uint64_t name);
void regions_end(void);
/* For the program's own requests; a NULL `text` ends one. */
void regions_request(const char *text);
/* Into the thread's `stack`, as it was unwound. Async-signal-safe. */
void regions_insert(struct thread *thread);

#endif
