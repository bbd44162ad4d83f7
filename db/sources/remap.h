/* Where sources and binaries are now, by rules of the form OLD=NEW. */
#ifndef DB_SOURCES_REMAP_H
#define DB_SOURCES_REMAP_H

#include "common/error.h"
#include "common/intern.h"

bool remap_check(const char *rule, struct error *err);
/* Without a slash at its end. */
size_t remap_old_length(const char *rule);
/* NULL unless the path is OLD or lies below it. The caller frees it. */
char *remap_by(const char *rule, const char *path);
/* By the last of the rules with the longest OLD that fits, if any; `rules` may be NULL. The caller
 * frees it. */
char *remap_path(const struct string_table *rules, const char *path);

#endif
