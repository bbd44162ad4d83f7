/*
 * A local copy of a run that is still being written. Bringing it up to date reads only what may
 * have changed: what was added to each log, and its running totals.
 */
#ifndef DB_SOURCES_MIRROR_H
#define DB_SOURCES_MIRROR_H

#include "common/error.h"

/* `copy` is a folder that holds nothing but earlier copies of that run. */
bool mirror_update(const char *run, const char *copy, struct error *err);

#endif
