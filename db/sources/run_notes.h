/* What the launch records and the logs' headers say about how far a run can be trusted. */
#ifndef DB_SOURCES_RUN_NOTES_H
#define DB_SOURCES_RUN_NOTES_H

#include "db/merge/merge.h"
#include "db/sources/log.h"
#include "db/sources/run_folder.h"

/* Adds the notes, and the launches' commands and times. */
void run_notes_add(struct merge *merge, const struct run_files *files, const struct log *logs,
                   size_t count);

#endif
