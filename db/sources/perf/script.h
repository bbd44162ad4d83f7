/* The text that `perf script` prints. */
#ifndef DB_SOURCES_PERF_SCRIPT_H
#define DB_SOURCES_PERF_SCRIPT_H

#include "db/sources/source.h"

bool perf_script_read(struct merge *merge, struct stream *stream, const char *name,
                      struct error *err);

#endif
