/*
 * Puts the processes of a run on one clock. Nothing is measured for that: the marks in the logs say
 * what must have come before what, as a message is sent before it arrives. Clocks that agree with
 * all of that stay as they are.
 */
#ifndef DB_SOURCES_MEASUREMENT_CLOCKS_H
#define DB_SOURCES_MEASUREMENT_CLOCKS_H

#include "db/sources/measurement/run_notes.h"

/*
 * Changes each `start_real`, and notes what was done. `marks` has each process's `mark_count` in
 * turn. Returns whether any host's clock was shifted.
 */
bool clocks_align(struct process *processes, size_t count, const struct log_mark *marks,
                  struct merge *merge);

#endif
