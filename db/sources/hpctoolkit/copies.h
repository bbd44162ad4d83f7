/* The source files that hpcprof copied into its database. */
#ifndef DB_SOURCES_HPCTOOLKIT_COPIES_H
#define DB_SOURCES_HPCTOOLKIT_COPIES_H

#include "db/merge/merge.h"

struct copies {
    struct merge *merge;
    const char *folder;
    size_t found;
};

/*
 * Takes `path` as the text of string `file`, if it names a file among the database's copies. No
 * other is read: the database may come from someone else, and a lone experiment.xml may lie
 * anywhere.
 */
bool copies_add(struct copies *copies, uint32_t file, const char *path);
void copies_note(const struct copies *copies);

#endif
