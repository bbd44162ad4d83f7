/*
 * The loader splits LD_PRELOAD at spaces and colons, and reads `$` as the start of a variable, with
 * no way to quote them. A library with one of those in its path is reached through a link.
 */
#ifndef MEASURE_LOADABLE_H
#define MEASURE_LOADABLE_H

#include "common/error.h"

/* A path without them to the file at the absolute `path`, for the caller to free; or NULL. */
char *loadable_path(const char *path, struct error *err);

#endif
