/* What sysmon has seen of one log's process, as its rows and tracks. All take NULL for nothing. */
#ifndef DB_SOURCES_MEASUREMENT_MONITORED_H
#define DB_SOURCES_MEASUREMENT_MONITORED_H

#include "db/sources/measurement/feed.h"

struct monitored;

struct monitored *monitored_read(const struct log *log, struct merge *merge);
void monitored_free(struct monitored *monitored);

/* For the feed's current thread. Each is added once. */
void monitored_add_affinities(struct monitored *monitored, struct feed *feed, uint32_t kernel_id);
/* Those of the process and its host, for its first thread. */
void monitored_add_rows(const struct monitored *monitored, struct merge *merge);
/* Once the first thread has ended. */
void monitored_add_tracks(const struct monitored *monitored, struct feed *feed);

#endif
