/*
 * The compiler's start files have no unwind data, yet every library's loading and unloading runs
 * their code, and takes page faults there. It is short and uses few instructions, so the way to
 * the return can be read from it.
 */
#ifndef MEASURE_RUNTIME_START_FILES_H
#define MEASURE_RUNTIME_START_FILES_H

#include "measure/runtime/frame_rule.h"

/* Fills in the offsets of a rule whose `address` is set. False for other code. */
bool start_files_find_rule(struct frame_rule *rule);

#endif
