/* Whether a measured job is alive: by its launchers' heartbeats and, on its own host, by its pids.
 */
#ifndef DB_SOURCES_PULSE_H
#define DB_SOURCES_PULSE_H

#include "common/log_format.h"

/* Whether the launcher has been heard from within the last few seconds. */
bool pulse_is_recent(const struct log_launch *launch);
/* Whether a launcher with a recent pulse has seen the process lately. */
bool pulse_has_seen(const struct log_launch *launch, const struct log_header *process);
/* Whether the process has certainly ended. Of another host's, that is never known. */
bool pulse_is_gone(const char *host, uint32_t pid);

#endif
