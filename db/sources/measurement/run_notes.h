/* What the launch records and the logs' headers say about how far a run can be trusted. */
#ifndef DB_SOURCES_MEASUREMENT_RUN_NOTES_H
#define DB_SOURCES_MEASUREMENT_RUN_NOTES_H

#include "db/merge/merge.h"
#include "db/sources/measurement/log.h"
#include "db/sources/measurement/run_folder.h"

/* What the launchers saw their programs use, in ns; 0 unless all of them saw theirs end. */
struct usage {
    uint64_t user, system;
};

/* Adds the notes and the launches' commands and times, and extends the logs' `known_until`. */
struct usage run_notes_add(struct merge *merge, const struct run_files *files, struct log *logs,
                           size_t count);

#endif
