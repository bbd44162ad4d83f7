/* Finds the files of measured runs. */
#ifndef COMMON_RUN_FOLDER_H
#define COMMON_RUN_FOLDER_H

#include "common/error.h"
#include "common/intern.h"
#include "common/log_format.h"

/* The paths of all that was found, each once. A zeroed list is ready. */
struct run_files {
    struct string_table runs, logs, launches;
    struct string_table seen; /* resolved paths */
};

/* A run, one launcher's folder in a run, a single log, or a folder of runs. */
bool run_is_at(const char *path);
/* Of a folder of runs, adds the newest. */
void run_files_add(struct run_files *files, const char *path);
void run_files_free(struct run_files *files);

#endif
