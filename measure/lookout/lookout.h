/*
 * Notes from outside where the blocked threads of a launcher's processes are, since those take no
 * samples. It only reads /proc and their memory: no thread is stopped, signalled or woken.
 */
#ifndef MEASURE_LOOKOUT_LOOKOUT_H
#define MEASURE_LOOKOUT_LOOKOUT_H

#include <sys/types.h>

#include "measure/run.h"

enum { LOOKOUT_FIRST_NS = 200 * 1000 * 1000 }; /* after the start, when the first look is due */

/*
 * With all signals blocked. It is a process of its own, since the launcher's death would be the
 * program's. Returns its pid, or 0.
 */
pid_t lookout_start(const struct run *run);
/* Removes its file, unless a process was killed. Takes 0 for none. */
void lookout_stop(pid_t lookout);

#endif
