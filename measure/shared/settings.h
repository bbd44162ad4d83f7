/*
 * Most options of `measure` have an environment variable. The launcher reads them as defaults, and
 * then sets them to tell the runtime, in the program and all its children, what to do.
 */
#ifndef MEASURE_SHARED_SETTINGS_H
#define MEASURE_SHARED_SETTINGS_H

#include <stdbool.h>
#include <string.h>

#include "common/log_format.h"

#define SETTING_EVENTS "MEASURE_EVENTS" /* event specifications, separated by spaces */
#define SETTING_TRACE "MEASURE_TRACE"
#define SETTING_OUTPUT "MEASURE_OUTPUT"
#define SETTING_QUIET "MEASURE_QUIET"
#define SETTING_STRICT "MEASURE_STRICT"
#define SETTING_PAUSED "MEASURE_PAUSED"
#define SETTING_PAUSE_SIGNAL "MEASURE_PAUSE_SIGNAL" /* for the runtime, a number */

/* Only for the runtime. */
#define SETTING_ENCODINGS "MEASURE_ENCODINGS" /* one for each event; `-` if it needs none */
#define SETTING_FOLDER "MEASURE_LOG_FOLDER"   /* absolute; without it nothing is measured */
#define SETTING_LAUNCHER "MEASURE_PARENT_PID" /* its child keeps a log even without samples */

/* The runtime, and the one that also stands in front of blocking calls. */
#define RUNTIME_STEM "libtview-runtime"
#define RUNTIME_LIBRARY RUNTIME_STEM ".so"
#define RUNTIME_LIBRARY_WITH_WAITS RUNTIME_STEM "-waits.so"
/* These have the waits too, and the first two also work without `measure`. */
#define RUNTIME_LIBRARY_WITH_MPI "libtview-mpi.so"
#define RUNTIME_LIBRARY_WITH_OPENMP "libtview-omp.so"
#define RUNTIME_LIBRARY_WITH_BOTH RUNTIME_STEM "-mpi-omp.so"
/* A program that has the runtime linked in contains this text. */
#define RUNTIME_MARK "tview runtime, linked statically"

static inline bool names_runtime(const char *text)
{
    return strstr(text, RUNTIME_STEM) || strstr(text, RUNTIME_LIBRARY_WITH_MPI) ||
           strstr(text, RUNTIME_LIBRARY_WITH_OPENMP);
}

/* Set, and not to 0, no, off, false or nothing. */
bool setting_is_on(const char *name);

/*
 * Before Linux 5.10 a CPU-time timer raises its signal in the midst of a system call, which can
 * make a blocking one fail with EINTR.
 */
bool timers_can_interrupt(void);

/*
 * Counts a pause signal. One that was sent to a process group reaches several processes, and counts
 * once. Async-signal-safe.
 */
void toggles_count(struct log_toggles *toggles);
/* Maps the toggles file of a launcher's folder, creating it if needed. NULL on failure. */
struct log_toggles *toggles_map(const char *folder);

#endif
