/*
 * Which files may be copied into a database. Their paths come from the input, which may be someone
 * else's, and the database may go back to them: it must not take a key or a password along.
 */
#ifndef DB_SOURCES_SOURCE_CODE_H
#define DB_SOURCES_SOURCE_CODE_H

#include "db/merge/merge.h"

/* By its name alone. `real_path` is absolute, and has no links in it. */
bool source_code_is_at(const char *real_path);
void source_code_note_refusal(struct merge *merge, const char *path);

#endif
