/* For a library that stands in for another tool, and so works without `measure`. */
#ifndef MEASURE_SUPPORT_ALONE_H
#define MEASURE_SUPPORT_ALONE_H

#include "common/error.h"
#include "measure/shared/rank.h"

/* Makes a run in `output` and starts to measure. Returns its path for the caller to free, or NULL.
 */
char *alone_start(const char *output, const struct rank *rank, const char *events,
                  struct error *err);
/* Has `db` write a view of `input` into a file. `variable` is for its environment, and may be NULL.
 */
bool alone_report(const char *view, const char *input, const char *variable, int output);
/* The folder of the runtime's own file, with its slash. The caller frees it; NULL on failure. */
char *alone_own_folder(void);

#endif
