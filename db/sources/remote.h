/* HOST:PATH, whose files ssh copies here. The other host needs only a shell and tar. */
#ifndef DB_SOURCES_REMOTE_H
#define DB_SOURCES_REMOTE_H

#include "db/store/database.h"

/* As for scp: a colon before any slash, or after an address in square brackets. */
bool remote_is_named(const char *name);
struct database *remote_open(const char *name, struct error *err);

#endif
