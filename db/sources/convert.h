/* Opens anything that `db build` accepts, and keeps the conversions of other tools' files. */
#ifndef DB_SOURCES_CONVERT_H
#define DB_SOURCES_CONVERT_H

#include "db/store/database.h"

/*
 * `cache_entry` gets the database's folder if it is in the cache, for the caller to free. If it is
 * NULL, nothing is kept.
 */
struct database *convert_and_open(const char *path, char **cache_entry, struct error *err);

#endif
