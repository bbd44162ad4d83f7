/* The program to measure: finding it, and preparing its environment and command line. */
#ifndef MEASURE_PROGRAM_H
#define MEASURE_PROGRAM_H

#include "common/error.h"

/* The exit statuses of measure's own failures, as env(1) has them. */
enum { EXIT_MEASURE_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Searches PATH as a shell does. Returns 0 and a path to free, or one of the statuses above. */
int program_find(const char *name, char **path, struct error *err);
/* False if the runtime is neither linked into it nor can be preloaded. */
bool program_can_be_measured(const char *path, struct error *err);
/* Makes that build of the runtime the one in LD_PRELOAD. */
bool program_preload_runtime(const char *library, bool with_cuda, struct error *err);
/* After that. It goes in front of all, also of the user's allocator. A bare name is one of ours. */
bool program_preload_collector(const char *library, struct error *err);
/*
 * A copy of `command` for the caller to free; the words are shared. Open MPI's mpirun passes on to
 * other hosts only the variables that it is told to, so it gets options that name ours.
 */
char **program_arguments(const char *path, char *const *command);

#endif
