/* Tables of things that a thread did from one time to another. */
#ifndef DB_SOURCES_EVENTS_H
#define DB_SOURCES_EVENTS_H

#include "db/merge/merge.h"

/* Declares one with the fields `call`, `begin_s`, `end_s` and `time_s`. */
uint32_t events_table(struct merge *merge, const char *name, const char *description);
void events_add(struct merge *merge, uint32_t table, uint32_t context, uint64_t begin,
                uint64_t end);

#endif
