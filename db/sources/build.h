/* From inputs of any format to a database. */
#ifndef DB_SOURCES_BUILD_H
#define DB_SOURCES_BUILD_H

#include "db/sources/source.h"

/* False, with advice, unless some source recognises `path`. */
bool build_accepts(const char *path, struct error *err);
/* Writes the database into `folder`, which exists and is empty. */
bool build_database(const char *folder, bool durable, const char *const *inputs, size_t count,
                    const struct source_options *options, struct error *err);

#endif
