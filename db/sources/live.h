/*
 * Follows a job that is still running. A process of its own builds one database after another from
 * a mirror of the run, so that whoever shows them never waits, and nothing stays behind.
 */
#ifndef DB_SOURCES_LIVE_H
#define DB_SOURCES_LIVE_H

#include "db/store/database.h"

struct live;

/* NULL unless the path is of a run, or of a folder of runs, whose job is running. */
struct live *live_start(const char *path);
void live_stop(struct live *live);

enum live_state { LIVE_ENDED, LIVE_SILENT, LIVE_RUNNING };

/* As of the latest database that was taken. */
enum live_state live_state(const struct live *live);
/* Is readable when the next database is ready; -1 once the job has ended and the last was taken. */
int live_descriptor(const struct live *live);
/* Waits for the next. NULL if it could not be built; a later one may be. */
struct database *live_take(struct live *live, struct error *err);

#endif
