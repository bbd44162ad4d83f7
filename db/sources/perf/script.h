/* The text that `perf script` prints. */
#ifndef DB_SOURCES_PERF_SCRIPT_H
#define DB_SOURCES_PERF_SCRIPT_H

#include "db/sources/source.h"

/* The stream is the input's own, or what perf made of the input. */
bool perf_script_read(struct merge *merge, struct stream *stream, struct input *input,
                      struct error *err);

#endif
