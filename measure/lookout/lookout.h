/*
 * Notes from outside where the blocked threads of a launcher's processes are, since those take no
 * samples. It only reads /proc and their memory: no thread is stopped, signalled or woken.
 */
#ifndef MEASURE_LOOKOUT_LOOKOUT_H
#define MEASURE_LOOKOUT_LOOKOUT_H

#include "measure/run.h"

enum { LOOKOUT_FIRST_NS = 200 * 1000 * 1000 }; /* after the start, when the first look is due */

struct lookout;

struct lookout *lookout_create(const struct run *run);
/* Returns the nanoseconds until the next look is due. */
uint64_t lookout_look(struct lookout *lookout);
/* Removes its file, unless a process was killed. */
void lookout_destroy(struct lookout *lookout);

#endif
