/*
 * What the C and C++ libraries keep until the end is no leak. They can free it, but not safely in a
 * process that goes on. So a child does, whose frees count in its parent's log.
 */
#ifndef MEASURE_PLUGINS_MEM_LEFTOVERS_H
#define MEASURE_PLUGINS_MEM_LEFTOVERS_H

#include <stdbool.h>

/* In that child, where nothing is really freed. */
extern bool leftovers_are_released;

/* With signals blocked. */
bool leftovers_release(void);

#endif
