/* A source reads one input format into a merge. To add one, list it in build.c. */
#ifndef DB_SOURCES_SOURCE_H
#define DB_SOURCES_SOURCE_H

#include "db/merge/merge.h"

struct source_options {
    unsigned jobs;
};

struct source {
    /* By content, and quickly. */
    bool (*recognises)(const char *path);
    /* Reads all inputs of this format. On success the merge has a thread and a metric. */
    bool (*read)(struct merge *merge, const char *const *paths, size_t count,
                 const struct source_options *options, struct error *err);
};

extern const struct source measurement_source;

#endif
